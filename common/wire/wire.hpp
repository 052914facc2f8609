// Turns the model's structs into Protobuf bytes and back. Nothing else includes Protobuf.
#pragma once

#include <string>
#include <string_view>

#include "common/base/error.hpp"

namespace penstock::wire {

/// For Message, JobState, HistoryEntry, LogHead, StagedFile, DirectoryBook and Notice. Equal values give equal bytes.
template <class T>
std::string encode(const T& value);

template <class T>
Result<T> decode(std::string_view bytes);

}  // namespace penstock::wire
