#include "deploy/cli/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace penstock::cli {

Child::Child(std::vector<std::string> arguments, const std::filesystem::path& log) {
  std::string program = std::filesystem::read_symlink("/proc/self/exe");
  std::vector<char*> words{program.data()};
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);
  id_ = fork();
  if (id_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const int output = open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  close_range(STDERR_FILENO + 1, ~0U, 0);
  execv(words[0], words.data());
  _exit(1);
}

Child::~Child() { end(SIGKILL); }

bool Child::end(int signal) {
  const pid_t id = std::exchange(id_, -1);
  int status = 0;
  return id > 0 && kill(id, signal) == 0 && waitpid(id, &status, 0) == id && status == 0;
}

}  // namespace penstock::cli
