// Recursive descent, loosest operator first. Each node is type-checked as it is built.
#include <array>
#include <cctype>

#include "common/expression/coercion.hpp"
#include "common/model/sql_scanner.hpp"

namespace penstock {
namespace {

struct Comparison {
  std::string_view mark;
  Operation operation;
  bool is_negated = false;
};

/// A mark comes before those that are its prefix. Spark orders all values, NaN too, so `<=` is the negation of `>`.
constexpr auto comparisons = std::to_array<Comparison>({{"<=>", Operation::null_safe_equal},
                                                        {"<=", Operation::greater, true},
                                                        {">=", Operation::less, true},
                                                        {"<>", Operation::equal, true},
                                                        {"!=", Operation::equal, true},
                                                        {"==", Operation::equal},
                                                        {"=", Operation::equal},
                                                        {"<", Operation::less},
                                                        {">", Operation::greater}});

Expression condition(Operation operation, std::vector<Expression> arguments) {
  return {.operation = operation, .type = {.kind = Kind::boolean}, .arguments = std::move(arguments)};
}

std::vector<Expression> list_of(Expression first) {
  std::vector<Expression> list;
  list.push_back(std::move(first));
  return list;
}

Expression negated_if(bool is_negated, Expression operand) {
  return is_negated ? condition(Operation::negation, list_of(std::move(operand))) : std::move(operand);
}

class Parser : SqlScanner {
 public:
  Parser(std::string_view text, const Scope& scope) : SqlScanner(text), scope_(scope) {}

  Result<Expression> whole() {
    const std::string_view start = rest_;
    Expression parsed = TRY(disjunction());
    if (!rest_.empty()) {
      return fail(
          Cure::fix_input,
          "cannot read on at '{}': there are only whole columns, values, comparisons, IS NULL, IN, NOT, AND and OR",
          excerpt(rest_));
    }
    return placed(start, as_boolean(std::move(parsed)));
  }

 private:
  using Rule = Result<Expression> (Parser::*)();

  Result<Expression> disjunction() { return chain("or", Operation::disjunction, &Parser::conjunction); }
  Result<Expression> conjunction() { return chain("and", Operation::conjunction, &Parser::negation); }

  Result<Expression> chain(std::string_view keyword, Operation operation, Rule link) {
    std::vector<Expression> links;
    do {
      const std::string_view start = rest_;
      Expression parsed = TRY((this->*link)());
      if (links.empty() && lower_case(next_word()) != keyword) return parsed;
      links.push_back(TRY(placed(start, as_boolean(std::move(parsed)))));
    } while (take_word(keyword));
    return condition(operation, std::move(links));
  }

  Result<Expression> negation() {
    if (!take_word("not")) return predicate();
    const std::string_view start = rest_;
    return negated_if(true, TRY(placed(start, as_boolean(TRY(nested(&Parser::negation))))));
  }

  Result<Expression> predicate() {
    const std::string_view start = rest_;
    Expression left = TRY(comparison());
    const bool is_null_test = take_word("is");
    const bool is_negated = take_word("not");
    if (is_null_test) {
      if (!take_word("null")) return expected("NULL");
      return negated_if(is_negated, condition(Operation::is_null, list_of(std::move(left))));
    }
    if (!take_word("in")) return is_negated ? expected("IN") : Result<Expression>(std::move(left));
    std::vector<Expression> operands = list_of(std::move(left));
    TRY(expect("("));
    do {
      operands.push_back(TRY(primary()));
    } while (take(","));
    TRY(expect(")"));
    TRY(placed(start, unify(operands, scope_.zone)));
    return negated_if(is_negated, condition(Operation::is_in, std::move(operands)));
  }

  Result<Expression> comparison() {
    const std::string_view start = rest_;
    Expression left = TRY(primary());
    for (const auto& [mark, operation, is_negated] : comparisons) {
      if (!take(mark)) continue;
      std::vector<Expression> operands = list_of(std::move(left));
      operands.push_back(TRY(primary()));
      TRY(placed(start, unify(operands, scope_.zone)));
      return negated_if(is_negated, condition(operation, std::move(operands)));
    }
    return left;
  }

  Result<Expression> primary() {
    if (take("(")) {
      Expression inner = TRY(nested(&Parser::disjunction));
      TRY(expect(")"));
      return inner;
    }
    if (at_string()) return Expression{.value = TRY(string())};
    if (rest_.starts_with('`')) return scope_.look_up(TRY(quoted()));
    if (rest_.find_first_of("0123456789.-") == 0) return number();
    const std::string_view name = word();
    if (name.empty()) return expected("a column or a value");
    const std::string lower = lower_case(name);
    if (lower == "null") return Expression{};
    if (lower == "true" || lower == "false") return Expression{.type = {.kind = Kind::boolean}, .value = lower};
    if ((lower == "date" || lower == "timestamp") && at_string()) {
      return literal_of({.kind = lower == "date" ? Kind::date : Kind::timestamp}, TRY(string()), scope_.zone);
    }
    if (rest_.starts_with('(')) return fail(Cure::fix_input, "there is no function '{}'", excerpt(name));
    if (lower == "case") return fail(Cure::fix_input, "there is no CASE; use AND and OR");
    return scope_.look_up(name).transform_error([](Error error) {
      if (!error.message.ends_with('?')) error.message += " (text needs 'quotes')";
      return error;
    });
  }

  Result<Expression> number() {
    std::string digits = take("-") ? "-" : "";
    const auto is_part = [&](char letter) {
      const bool is_exponent_sign =
          (letter == '-' || letter == '+') && (digits.ends_with('e') || digits.ends_with('E'));
      return is_word_letter(letter) || letter == '.' || is_exponent_sign;
    };
    if (rest_.find_first_of("0123456789.") != 0) return expected("a number");
    for (; !rest_.empty() && is_part(rest_[0]); rest_.remove_prefix(1)) digits += rest_[0];
    advance(0);
    return number_literal(digits);
  }

  bool at_string() const { return rest_.starts_with('\'') || rest_.starts_with('"'); }

  Result<std::string> string() {
    constexpr std::string_view escapes = R"(\'"nrt)";
    std::string text;
    for (std::size_t i = 1; i < rest_.size(); ++i) {
      if (rest_[i] == rest_[0]) {
        advance(i + 1);
        // Releases of Spark disagree on what 'a''b' means.
        return at_string() ? expected(R"(\' for a quote inside text)") : Result<std::string>(text);
      }
      if (rest_[i] != '\\' || i + 1 == rest_.size()) {
        text += rest_[i];
        continue;
      }
      const std::size_t escape = escapes.find(rest_[++i]);
      if (escape == std::string_view::npos) return expected(R"(no escapes but \\ \' \" \n \r and \t)");
      text += "\\'\"\n\r\t"[escape];
    }
    return expected("a closing quote");
  }

  Result<Expression> nested(Rule rule) {
    if (++depth_ > nesting_max) return fail(Cure::fix_input, "it nests deeper than the limit of {}", nesting_max);
    Result<Expression> parsed = (this->*rule)();
    --depth_;
    return parsed;
  }

  /// Adds the text that was read since `start` to a mistake.
  template <class T>
  Result<T> placed(std::string_view start, Result<T> result) const {
    if (result) return result;
    return fail(Cure::fix_input, "{}, in: {}", result.error().message,
                excerpt(trim(start.substr(0, start.size() - rest_.size()))));
  }

  const Scope& scope_;
  int depth_ = 0;
};

}  // namespace

Result<Expression> parse_condition(std::string_view text, const Scope& scope) { return Parser(text, scope).whole(); }

}  // namespace penstock
