#include "drive/counters/command.h"

#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <system_error>

#include "drive/text.h"

namespace deltaleaf::bench::drive {
namespace {

constexpr double kSettleSeconds = 5;
constexpr int kTimeoutSeconds = 60;
constexpr int kStatusOfTimeout = 124;
constexpr std::size_t kMaxOutput = 4096;

std::string run_command(const std::string& command, const std::string& device) {
  const std::string line = "DELTALEAF_DEVICE=" + shell_quote(device) + " timeout -k 5 " +
                           std::to_string(kTimeoutSeconds) + " sh -c " + shell_quote(command) +
                           " </dev/null";
  // NOLINTNEXTLINE(bugprone-command-processor): running the user's shell command is the purpose.
  FILE* pipe = ::popen(line.c_str(), "re");
  if (pipe == nullptr) throw std::system_error(errno, std::generic_category(), "--counter-command");
  std::string output(kMaxOutput + 1, '\0');
  output.resize(std::fread(output.data(), 1, output.size(), pipe));
  const int status = ::pclose(pipe);
  if (output.size() > kMaxOutput) {
    throw std::runtime_error("--counter-command printed over 4 KiB: keep only the two counts");
  }
  if (status == 0) return output;
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  throw std::runtime_error(
      code == kStatusOfTimeout
          ? "--counter-command did not end in " + std::to_string(kTimeoutSeconds) + " s"
          : "--counter-command failed with exit status " + std::to_string(code));
}

}  // namespace

CounterSource command_source(const std::string& command, const std::string& device) {
  // A command may scale a coarse counter to bytes. What divides every count so far shows its step.
  auto divisor = std::make_shared<std::uint64_t>(0);
  return {"command", kSettleSeconds, [command, device, divisor] {
            const Reading parsed = parse_counter_output(run_command(command, device));
            const std::uint64_t media = parsed.media.value_or(Tally{}).bytes;
            *divisor = std::gcd(*divisor, std::gcd(parsed.host.bytes, media));
            const std::uint64_t step =
                parsed.host.step > 1 ? parsed.host.step : std::max<std::uint64_t>(*divisor, 1);
            return Reading{.host = {parsed.host.bytes, step}, .media = Tally{media, step}};
          }};
}

}  // namespace deltaleaf::bench::drive
