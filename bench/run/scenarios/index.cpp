// Builds a search index. Each commit adds a document, lists it under each of its words, and adds 1
// to those words' counters.
#include <algorithm>
#include <map>
#include <vector>

#include "run/scenarios/scenario.h"

namespace deltaleaf::bench {
namespace {

constexpr std::uint64_t kVocabulary = 100'000;

// For each tree, the sum of checksum_term() over its records.
using TreeSums = std::map<TreeId, std::uint64_t>;

// A counter's term grows with its count, so the terms of its additions add up to it.
std::uint64_t checksum_term(TreeId tree, std::string_view key, std::string_view value) {
  return weight_of(key) * (tree == TreeId::counters ? decode_counter(value) : weight_of(value));
}

std::string spell_word(std::uint64_t rank) {
  Random random(0, rank);
  std::string word(kLettersPerWord, '\0');
  for (char& letter : word) letter = static_cast<char>('a' + random.below(26));
  return word;
}

class IndexClient final : public Client {
 public:
  IndexClient(const Job& job, Lane lane, WorkCounts& counts, TreeSums& written)
      : seed_(job.data.seed),
        lane_(lane),
        counts_(counts),
        written_(written),
        maker_(job.data),
        word_ranks_(kVocabulary, job.access.zipf_constant),
        document_(lane.index) {}

  void attach(Engine& engine) override { session_ = engine.session(); }
  void begin(Stage /*stage*/, const AccessSpec& /*access*/) override {}

  void prepare() override {
    const std::string key(maker_.key(document_));
    batch_ = {{key, std::string(maker_.loaded_value(document_))}};
    for (const std::uint64_t rank : draw_words()) {
      const std::string word = spell_word(rank);
      batch_.push_back({word + key, "", Change::Kind::put, TreeId::postings});
      batch_.push_back({word, encode_counter(1), Change::Kind::add, TreeId::counters});
    }
    document_ += lane_.count;
    bytes_ = 0;
    for (const Change& change : batch_) {
      written_[change.tree] += checksum_term(change.tree, change.key, change.value);
      bytes_ += change.key.size() + change.value.size();
    }
  }

  Outcome perform() override {
    session_->write(batch_);
    counts_.committed(OpKind::insert, bytes_);
    return Outcome::wrote;
  }

 private:
  // They differ, and are in one order, so that two transactions cannot each block the other.
  [[nodiscard]] std::vector<std::uint64_t> draw_words() const {
    Random random(seed_, document_);
    std::vector<std::uint64_t> ranks;
    while (ranks.size() < kWordsPerDocument) {
      const std::uint64_t rank = word_ranks_.draw(random);
      if (std::ranges::find(ranks, rank) == ranks.end()) ranks.push_back(rank);
    }
    std::ranges::sort(ranks);
    return ranks;
  }

  std::uint64_t seed_;
  Lane lane_;
  WorkCounts& counts_;
  TreeSums& written_;
  std::unique_ptr<Session> session_;
  RecordMaker maker_;
  Zipf word_ranks_;
  std::uint64_t document_;
  std::vector<Change> batch_;
  std::uint64_t bytes_ = 0;
};

class IndexScenario final : public Scenario {
 public:
  explicit IndexScenario(const Job& job) : job_(job), written_(job.engine.threads) {}

  std::unique_ptr<Client> client(Lane lane, WorkCounts& counts) override {
    return std::make_unique<IndexClient>(job_, lane, counts, written_[lane.index]);
  }

  std::uint64_t verify(Engine& engine, const WorkTotals& /*window*/) override {
    std::uint64_t bytes = 0;
    for (const TreeId tree : job_.engine.trees) {
      std::uint64_t unmatched = 0;
      for (TreeSums& lane : written_) unmatched += lane[tree];
      Tally all{.visit = [&](std::string_view key, std::string_view value) {
        unmatched -= checksum_term(tree, key, value);
      }};
      engine.session_on(tree)->scan({}, UINT64_MAX, all);
      if (unmatched != 0) {
        throw WrongData(std::string("the ") + tree_name(tree) + " differ from what was written");
      }
      bytes += all.bytes;
    }
    return bytes;
  }

 private:
  const Job& job_;
  std::vector<TreeSums> written_;
};

}  // namespace

std::unique_ptr<Scenario> make_index(const Job& job) {
  return std::make_unique<IndexScenario>(job);
}

}  // namespace deltaleaf::bench
