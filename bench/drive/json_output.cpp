#include <nlohmann/json.hpp>

#include "drive/output.h"
#include "drive/probe/advice.h"

namespace deltaleaf::bench::drive {
namespace {

using Json = nlohmann::ordered_json;

struct ToValue {
  Json operator()(std::monostate /*null*/) const { return nullptr; }
  Json operator()(const auto& value) const { return value; }
};

Json to_object(const Facts& facts) {
  Json object = Json::object();
  for (const auto& [name, fact] : facts) object[name] = std::visit(ToValue{}, fact);
  return object;
}

/// A path need not be UTF-8.
std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string to_json(const Facts& facts) { return dump(to_object(facts)); }

std::string to_json(const ProbeResult& result) {
  Json json = to_object(result.drive);
  json["blocks"] = Json::array();
  for (const BlockCost& block : result.blocks) {
    json["blocks"].push_back({{"random_bytes", block.random_bytes},
                              {"physical_bytes", block.cost},
                              {"error", block.error}});
  }
  json["compresses"] = result.compresses ? Json(*result.compresses) : Json();
  json["emulator_flags"] = result.fit ? Json(to_flags(result.fit->packing)) : Json();
  json["emulator_misfit"] = result.fit ? Json(result.fit->misfit) : Json();
  json["random_writes"] = Json::array();
  for (const RandomWrites& row : result.mapping.rows) {
    json["random_writes"].push_back({{"write_bytes", row.size}, {"physical_bytes", row.cost}});
  }
  json["mapping_unit_bytes"] = result.mapping.bytes ? Json(*result.mapping.bytes) : Json();
  json["verdict"] = result.verdict;
  const Advice advice = advise(result.compresses);
  json["advice"] = {{"compression", advice.compression},
                    {"option", advice.option},
                    {"flag", advice.flag},
                    {"reason", advice.reason}};
  return dump(json);
}

}  // namespace deltaleaf::bench::drive
