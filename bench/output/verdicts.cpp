#include "output/verdicts.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "engines/layouts.h"
#include "output/contests.h"
#include "output/format.h"
#include "util/text.h"

namespace deltaleaf::bench {
namespace {

// An LSM's wear moves this much from run to run, with the timing of its compactions.
constexpr double kTieWithin = 1.1;

/// A kind of drive, and the fields that say what an engine costs on it.
struct Yardstick {
  std::string drive;
  std::string title;
  /// Such as "host", for the field wa_host.
  std::string wear;
  std::string space;
  /// The engine whose layout is made for this kind of drive. Empty if the kind is not known.
  std::string engine{};
};

std::vector<Yardstick> yardsticks_for(const Contest& contest) {
  Yardstick compressing{"compressing", "Compressing drive", "physical", "physical", "deltaleaf"};
  Yardstick ordinary{"ordinary", "Ordinary drive", "host", "logical", "deltaleaf-zstd"};
  const Json& options = contest.entrants.front().job->at("options");
  if (field(options, "/codec") == "none") {
    if (options.contains("flash_size")) ordinary.wear = "flash";
    return {ordinary};
  }
  if (options.contains("flash_size")) compressing.wear = "flash";
  // A drive's counters do not say whether it compresses.
  const auto counted = [](const Entrant& entrant) {
    return number_at(*entrant.job, "/drive/wa_physical").has_value();
  };
  if (options.at("device") != "emu" && std::ranges::any_of(contest.entrants, counted)) {
    return {{"measured", "This drive, by its counters", "physical", "physical"}, ordinary};
  }
  return {compressing, ordinary};
}

bool is_ours(const Entrant& entrant) {
  return text_of(entrant.job->at("engine")).starts_with("deltaleaf");
}

bool fits(const Entrant& entrant) { return field(*entrant.job, "/fits") != false; }

bool has_wrong_layout(const Entrant& entrant, const Yardstick& yardstick) {
  const auto compresses = [](const std::string& engine) {
    return layout_of(engine) != Compression::none;
  };
  return is_ours(entrant) && !yardstick.engine.empty() &&
         compresses(text_of(entrant.job->at("engine"))) != compresses(yardstick.engine);
}

// Against the peers, deltaleaf enters with the layout that a user would pick for the drive, even
// where the other did better. The other stands in only if that one was not run.
Contest with_layout_for(const Yardstick& yardstick, Contest contest) {
  const auto wrong = [&](const Entrant& entrant) { return has_wrong_layout(entrant, yardstick); };
  const auto right = [&](const Entrant& entrant) { return is_ours(entrant) && !wrong(entrant); };
  const bool has_peer = !std::ranges::all_of(contest.entrants, is_ours);
  if (has_peer && std::ranges::any_of(contest.entrants, right)) {
    std::erase_if(contest.entrants, wrong);
  }
  return contest;
}

class Judge {
 public:
  Judge(const Contest& contest, Yardstick yardstick)
      : contest_(with_layout_for(yardstick, contest)),
        yardstick_(std::move(yardstick)),
        metric_("wa_" + yardstick_.wear) {
    for (const Entrant& entrant : contest_.entrants) {
      if (number_at(*entrant.job, "/" + metric_) > 0) ranked_.push_back(&entrant);
    }
    // The peers' stores are files, so a raw device stands for deltaleaf only where it matters.
    std::ranges::stable_sort(ranked_, {}, [this](const Entrant* entrant) {
      return wear(*entrant) * (field(*entrant->job, "/options/store") == "raw" ? kTieWithin : 1);
    });
  }

  Json verdict() {
    const auto ours = std::ranges::find_if(ranked_, [](auto* each) { return is_ours(*each); });
    const auto peer = std::ranges::find_if(ranked_, [](auto* each) { return !is_ours(*each); });
    if (yardstick_.wear != "flash" && !std::ranges::all_of(contest_.entrants, fits)) {
      // Those that overflowed a compressing drive might well have won on this kind.
      say("no verdict, since some engines stopped when the compressing flash was full.");
    } else if (ours != ranked_.end() && peer != ranked_.end()) {
      compare(**ours, **peer);
      if (has_wrong_layout(**ours, yardstick_)) {
        say("The engine " + yardstick_.engine +
            " has the layout for such a drive, and was not run.");
      }
    } else if (!ranked_.empty()) {
      judge_one_side();
    } else {
      say("no verdict, since no engine has a " + yardstick_.wear + " WA in this run.");
    }
    name_those_left_out();
    out_["text"] = yardstick_.title + ": " + join(sentences_, " ");
    return out_;
  }

 private:
  [[nodiscard]] double wear(const Entrant& entrant) const {
    return entrant.job->at(metric_).get<double>();
  }

  // Over the repeats, and within the error of a drive's counters.
  [[nodiscard]] double wear_at_most(const Entrant& entrant) const {
    return number_at(*entrant.job, "/spread/" + metric_ + "/max").value_or(wear(entrant)) +
           error(entrant);
  }
  [[nodiscard]] double wear_at_least(const Entrant& entrant) const {
    return number_at(*entrant.job, "/spread/" + metric_ + "/min").value_or(wear(entrant)) -
           error(entrant);
  }
  [[nodiscard]] double error(const Entrant& entrant) const {
    if (yardstick_.drive != "measured") return 0;
    return number_at(*entrant.job, "/drive/wa_physical_error").value_or(0);
  }

  void say(std::string sentence) { sentences_.push_back(std::move(sentence)); }

  void declare(const std::string& outcome) {
    out_["outcome"] = outcome;
    say("deltaleaf " + outcome + ".");
  }

  void compare(const Entrant& one, const Entrant& other) {
    const Entrant& best = wear(one) <= wear(other) ? one : other;
    const Entrant& rival = &best == &one ? other : one;
    const bool tie =
        wear(rival) < kTieWithin * wear(best) || wear_at_least(rival) <= wear_at_most(best);
    if (is_ours(best) != is_ours(rival)) declare(tie ? "ties" : is_ours(best) ? "wins" : "loses");
    out_["winner"] = best.label;
    out_["rival"] = rival.label;
    out_["wear_ratio"] = wear(best) / wear(rival);
    say(best.label + " wears it least, with a " + yardstick_.wear + " WA of " +
        three_digits(wear(best)) + " against " + three_digits(wear(rival)) + " for " + rival.label +
        ": " + as_times(wear(best) / wear(rival)) + (tie ? ", which is within the noise." : "."));
    state_costs(best, rival);
    qualify(best);
    qualify(rival);
  }

  // Either deltaleaf or its peers have no figure.
  void judge_one_side() {
    const Entrant& best = *ranked_.front();
    const auto other_side_overflowed = [&best](const Entrant& entrant) {
      return is_ours(entrant) != is_ours(best) && !fits(entrant);
    };
    if (std::ranges::any_of(contest_.entrants, other_side_overflowed)) {
      declare(is_ours(best) ? "wins" : "loses");
    }
    if (ranked_.size() > 1) {
      compare(best, *ranked_[1]);
      return;
    }
    out_["winner"] = best.label;
    say(best.label + " alone has a " + yardstick_.wear + " WA, of " + three_digits(wear(best)) +
        ".");
    qualify(best);
  }

  void state_costs(const Entrant& best, const Entrant& rival) {
    std::vector<std::string> costs;
    const auto add = [&](const char* key, const std::string& path, const std::string& verb,
                         const std::string& what) {
      const double mine = number_at(*best.job, path).value_or(0);
      const double theirs = number_at(*rival.job, path).value_or(0);
      if (mine <= 0 || theirs <= 0) return;
      out_[key] = mine / theirs;
      costs.push_back(verb + " " + as_times(mine / theirs) + " the " + what);
    };
    add("space_ratio", "/space_amp_" + yardstick_.space, "takes", yardstick_.space + " space");
    const bool emulated = field(*best.job, "/options/device") == "emu";
    add("speed_ratio", "/ops_per_sec_settled", "runs at",
        emulated ? "speed on the emulator" : "speed");
    if (!costs.empty()) say("It " + join(costs, ", and ") + ".");
  }

  void qualify(const Entrant& entrant) {
    const Json& job = *entrant.job;
    if (field(job, "/over_budget") == true) {
      say(entrant.label + " used " + as_bytes(job.at("engine_peak_memory")) +
          " of memory, past the budget of " + as_bytes(job.at("options").at("memory")) + ".");
    }
    if (field(job, "/window/steady") == false)
      say("The WA of " + entrant.label + " may not be steady.");
  }

  void name_those_left_out() {
    std::vector<std::string> too_large;
    std::vector<std::string> unmeasured;
    for (const Entrant& entrant : contest_.entrants) {
      if (std::ranges::count(ranked_, &entrant) > 0) continue;
      (fits(entrant) ? unmeasured : too_large).push_back(entrant.label);
    }
    if (!too_large.empty() && yardstick_.wear == "flash")
      say("These do not fit: " + join(too_large, ", ") + ".");
    if (!unmeasured.empty() && !ranked_.empty()) {
      say("These have no figure: " + join(unmeasured, ", ") + ".");
    }
  }

  Contest contest_;
  Yardstick yardstick_;
  std::string metric_;
  /// Those with a figure, from the least wear up.
  std::vector<const Entrant*> ranked_;
  std::vector<std::string> sentences_;
  Json out_ = {{"name", contest_.name}, {"sweep", contest_.sweep}, {"drive", yardstick_.drive},
               {"metric", metric_},     {"outcome", nullptr},      {"winner", nullptr},
               {"rival", nullptr},      {"wear_ratio", nullptr},   {"space_ratio", nullptr},
               {"speed_ratio", nullptr}};
};

bool has_wear_to_compare(const Contest& contest) {
  const auto wrote = [](const Entrant& entrant) {
    return number_at(*entrant.job, "/user_bytes") > 0 || !fits(entrant);
  };
  return contest.entrants.size() > 1 && std::ranges::any_of(contest.entrants, wrote);
}

}  // namespace

Json judge_jobs(const Json& jobs) {
  Json verdicts = Json::array();
  for (const Contest& contest : find_contests(jobs)) {
    if (!has_wear_to_compare(contest)) continue;
    for (const Yardstick& yardstick : yardsticks_for(contest)) {
      verdicts.push_back(Judge(contest, yardstick).verdict());
    }
  }
  return verdicts;
}

}  // namespace deltaleaf::bench
