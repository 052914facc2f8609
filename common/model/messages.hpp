// The messages between the processes of a cluster. proto/control.proto says who sends each, and what a repeat does.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "common/base/error.hpp"
#include "common/model/console.hpp"
#include "common/model/epoch.hpp"
#include "common/model/job_state.hpp"

namespace penstock {

constexpr std::int32_t protocol_version = 2;

/// One connection. A worker that connects again is a new peer.
using PeerId = std::int64_t;

struct Roster {
  std::string job;
  std::string state_cluster;
  std::string process;
  std::string address;
  Term term = 0;
  std::vector<std::string> others;
  std::string instance;

  bool is_of_same_job(const Roster& other) const { return job == other.job && state_cluster == other.state_cluster; }
  bool operator==(const Roster&) const = default;
};

struct Join {
  std::string name;
  std::int32_t slots = 0;

  bool operator==(const Join&) const = default;
};

struct JobFile {
  std::string path;
  std::string text;

  bool operator==(const JobFile&) const = default;
};

struct Welcome {
  Term term = 0;
  JobFile job;
  std::string job_digest;
  std::string state_cluster;
  Identity identity;

  bool operator==(const Welcome&) const = default;
};

struct Refusal {
  std::string reason;

  bool operator==(const Refusal&) const = default;
};

struct AttemptProgress {
  AttemptId attempt;
  Offset offsets_read = 0;
  std::string waiting_for;

  bool operator==(const AttemptProgress&) const = default;
};

struct Heartbeat {
  Term ready_for = 0;
  bool draining = false;
  std::vector<AttemptProgress> running;

  bool operator==(const Heartbeat&) const = default;
};

struct VersionWindow {
  WallTime begin_ms;
  WallTime end_ms;

  bool operator==(const VersionWindow&) const = default;
};

struct Assignment {
  AttemptId attempt;
  std::int32_t slot = 0;
  std::vector<Range> ranges;
  WallTime planned_at_ms;
  Duration read_for_ms{};
  Counts job_totals;
  VersionWindow versions;

  bool operator==(const Assignment&) const = default;
};

struct Cut {
  AttemptId attempt;

  bool operator==(const Cut&) const = default;
};

struct Abandon {
  AttemptId attempt;

  bool operator==(const Abandon&) const = default;
};

struct Dismissal {
  bool operator==(const Dismissal&) const = default;
};

struct Failure {
  AttemptId attempt;
  Error error;

  bool operator==(const Failure&) const = default;
};

using Message = std::variant<Join, Welcome, Refusal, Heartbeat, Assignment, Cut, Acknowledgement, Failure, Abandon,
                             Dismissal, Roster, Request, Reply>;

/// What both state machines ask of their actors.
struct Send {
  PeerId to = 0;
  Message message;

  bool operator==(const Send&) const = default;
};

}  // namespace penstock
