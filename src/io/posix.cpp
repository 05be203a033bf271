#include "io/posix.h"

#include <system_error>

namespace deltaleaf::internal {
namespace {

ErrorCode code_for(int error_number) {
  switch (error_number) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG: return ErrorCode::no_space;
    case ENOENT:
    case ENOTDIR: return ErrorCode::not_found;
    case EROFS: return ErrorCode::read_only;
    case ENOMEM: return ErrorCode::out_of_memory;
    case ENAMETOOLONG:
    case ELOOP: return ErrorCode::invalid_argument;
    default: return ErrorCode::io;
  }
}

}  // namespace

Error posix_error(int error_number, std::string_view action, const std::string& path) {
  return {code_for(error_number), "cannot " + std::string(action) + " " + path + ": " +
                                      std::generic_category().message(error_number)};
}

}  // namespace deltaleaf::internal
