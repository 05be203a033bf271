#include "deltaleaf/status.h"

namespace deltaleaf {

std::string_view to_string(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_argument: return "invalid_argument";
    case ErrorCode::too_large: return "too_large";
    case ErrorCode::not_found: return "not_found";
    case ErrorCode::not_a_store: return "not_a_store";
    case ErrorCode::unsupported_format: return "unsupported_format";
    case ErrorCode::locked: return "locked";
    case ErrorCode::read_only: return "read_only";
    case ErrorCode::conflict: return "conflict";
    case ErrorCode::no_space: return "no_space";
    case ErrorCode::io: return "io";
    case ErrorCode::corruption: return "corruption";
    case ErrorCode::closed: return "closed";
    case ErrorCode::out_of_memory: return "out_of_memory";
    case ErrorCode::merge_failed: return "merge_failed";
  }
  return "unknown";
}

}  // namespace deltaleaf
