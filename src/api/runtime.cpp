#include "deltaleaf/runtime.h"

#include "base/errors.h"
#include "runtime/commons.h"

namespace deltaleaf {

Result<Runtime> Runtime::create(const RuntimeOptions& options) {
  Result<std::shared_ptr<internal::Commons>> commons = internal::Commons::for_runtime(options);
  DELTALEAF_TRY(commons);
  Runtime runtime;
  runtime.commons_ = std::move(*commons);
  return runtime;
}

RuntimeStats Runtime::stats() const { return commons_ ? commons_->stats() : RuntimeStats{}; }

}  // namespace deltaleaf
