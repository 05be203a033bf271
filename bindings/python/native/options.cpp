#include "options.h"

#include "runtime.h"

namespace deltaleaf::python {
namespace {

MergeOperator merge_operator_from(nb::handle given, Callbacks& callbacks) {
  if (given.is_none()) return {};
  if (PyUnicode_Check(given.ptr())) {
    return choice_from<MergeOperator (*)()>(given, "merge_operator",
                                            {{"add", MergeOperator::add},
                                             {"min", MergeOperator::min},
                                             {"max", MergeOperator::max},
                                             {"append", MergeOperator::append}})();
  }
  Keywords fields(nb::cast<nb::dict>(given));
  MergeOperator made{text_from(fields.take("name"), "a merge operator's name"),
                     callbacks.merge_function(fields.take("function"))};
  fields.read("is_associative", made.is_associative);
  fields.read("operand_size", made.operand_size);
  return made;
}

TreeOptions read_tree_options(Keywords& given, Callbacks& callbacks) {
  TreeOptions options{merge_operator_from(given.take("merge_operator"), callbacks)};
  given.read("ttl", options.ttl);
  return options;
}

}  // namespace

std::optional<Compression> compression_from(nb::handle given) {
  if (given.is_none()) return std::nullopt;
  return choice_from<Compression>(
      given, "compression",
      {{"none", Compression::none}, {"zstd", Compression::zstd}, {"lz4", Compression::lz4}});
}

TreeOptions tree_options_from(const nb::dict& keywords, Callbacks& callbacks) {
  Keywords given(keywords);
  TreeOptions options = read_tree_options(given, callbacks);
  given.refuse_unread();
  return options;
}

Options options_from(Keywords& given, Callbacks& callbacks) {
  Options options;
  given.read("memory_budget", options.memory_budget);
  given.read("page_size", options.page_size);
  given.read("log_blocks", options.log_blocks);
  given.read("max_key_size", options.max_key_size);
  given.read("delta_buffer", options.delta_buffer);
  given.read("wal", options.wal);
  given.read("wal_size", options.wal_size);
  given.read("sync_interval", options.sync_interval);
  given.read("reserve_size", options.reserve_size);
  given.read("read_only", options.read_only);
  given.read("create_if_missing", options.create_if_missing);
  given.read("erase_device", options.erase_device);
  given.read("direct_io", options.direct_io);
  given.read("io_uring", options.io_uring);
  given.read("flush_threads", options.flush_threads);
  given.read("file_mode", options.file_mode);
  given.read("upgrade_format", options.upgrade_format);
  given.read("zero_freed_blocks", options.zero_freed_blocks);
  given.read("survive_process_death", options.survive_process_death);
  options.compression = compression_from(given.take("compression")).value_or(options.compression);
  given.read("twig_logs", options.twig_logs,
             {{"automatic", TwigLogs::automatic},
              {"always", TwigLogs::always},
              {"never", TwigLogs::never}});

  TreeOptions default_tree = read_tree_options(given, callbacks);
  options.merge_operator = std::move(default_tree.merge_operator);
  options.ttl = default_tree.ttl;
  if (const nb::object trees = given.take("trees"); !trees.is_none()) {
    for (const auto [name, tree] : nb::cast<nb::dict>(trees)) {
      options.trees[text_from(name, "a tree's name")] =
          tree_options_from(nb::cast<nb::dict>(tree), callbacks);
    }
  }
  if (const nb::object clock = given.take("clock"); !clock.is_none()) {
    options.clock = callbacks.clock(clock);
  }
  if (const nb::object handler = given.take("on_event"); !handler.is_none()) {
    options.on_event = callbacks.event_handler(handler);
  }
  if (const nb::object runtime = given.take("runtime"); !runtime.is_none()) {
    options.runtime = runtime_from(runtime);
  }
  given.refuse_unread();
  return options;
}

}  // namespace deltaleaf::python
