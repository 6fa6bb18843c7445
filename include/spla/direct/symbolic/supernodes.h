// Groups the factor's columns into supernodes, each of which is factored as one dense front.
#pragma once

#include <spla/direct/symbolic/elimination_tree.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace spla::detail {

struct supernode {
  node_id columns = 0;
  node_id rows = 0;  // its own columns among them
  node_id parent = no_node;

  [[nodiscard]] std::size_t update_rows() const { return static_cast<std::size_t>(rows - columns); }

  [[nodiscard]] double entries() const { return columns * (rows - (columns - 1.0) / 2); }

  // The sum of the squares of its columns' lengths.
  [[nodiscard]] double flops() const {
    const auto up_to = [](double n) { return n * (n + 1) * (2 * n + 1) / 6; };
    return up_to(rows) - up_to(rows - columns);
  }
};

// In postorder.
struct supernode_forest {
  std::vector<supernode> supernodes;
  std::vector<node_id> of_column;
};

// A supernode goes by its last column while others are merged into it.
class supernode_merger {
 public:
  // A column whose parent is its vertex's partner always joins it. There may be no partners.
  supernode_merger(const elimination_tree& tree, std::span<const node_id> partners)
      : groups_(tree.parents.size()), merged_into_(tree.parents.size(), no_node) {
    for_each_node(size(), [&](node_id column) {
      groups_[column] = {{1, tree.lengths[column], tree.parents[column]}};
    });
    // Exact merges go first, so that no zeros stand in their way.
    for (node_id column = 0; column < size(); ++column) {
      const supernode& own = groups_[column].shape;
      if (own.parent != no_node && groups_[own.parent].shape.rows == own.rows - own.columns) {
        merge(column, own.parent);
      }
    }
    merge_partners(tree, partners);
    merge_where_it_pays();
  }

  [[nodiscard]] supernode_forest forest() const {
    const std::vector<node_id> last = last_columns();
    supernode_forest found{{}, std::vector<node_id>(last.size())};
    for (node_id column = 0; column < size(); ++column) {
      if (last[column] != column) continue;
      found.of_column[column] = static_cast<node_id>(found.supernodes.size());
      found.supernodes.push_back(groups_[column].shape);
    }
    for (node_id column = 0; column < size(); ++column) {
      found.of_column[column] = found.of_column[last[column]];
    }
    for (supernode& each : found.supernodes) {
      if (each.parent != no_node) each.parent = found.of_column[each.parent];
    }
    return found;
  }

 private:
  struct group {
    supernode shape;
    double needed_entries = shape.entries();
    double needed_flops = shape.flops();
  };

  [[nodiscard]] node_id size() const { return static_cast<node_id>(groups_.size()); }

  [[nodiscard]] std::vector<node_id> last_columns() const {
    std::vector<node_id> last(groups_.size());
    for (node_id column = size() - 1; column >= 0; --column) {
      last[column] = merged_into_[column] != no_node ? last[merged_into_[column]] : column;
    }
    return last;
  }

  [[nodiscard]] group joined(node_id child, node_id parent) const {
    const group& from = groups_[child];
    group to = groups_[parent];
    to.shape.columns += from.shape.columns;
    to.shape.rows += from.shape.columns;
    to.needed_entries += from.needed_entries;
    to.needed_flops += from.needed_flops;
    return to;
  }

  void merge(node_id child, node_id parent) {
    groups_[parent] = joined(child, parent);
    merged_into_[child] = parent;
  }

  void merge_partners(const elimination_tree& tree, std::span<const node_id> partners) {
    if (partners.empty()) return;
    const std::vector<node_id> last = last_columns();
    for (node_id column = 0; column < size(); ++column) {
      const node_id parent = tree.parents[column];
      if (last[column] == column && parent != no_node &&
          partners[tree.vertices[column]] == tree.vertices[parent]) {
        merge(column, last[parent]);
      }
    }
  }

  // A merge stores and multiplies zeros, but spares moving the child's update, which costs as much
  // as some tens of flops an element.
  [[nodiscard]] bool pays(node_id child, node_id parent) const {
    const group both = joined(child, parent);
    const auto moved = static_cast<double>(groups_[child].shape.update_rows());
    return both.shape.flops() <= 1.02 * both.needed_flops + 32 * moved * moved + 4096 &&
           both.shape.entries() <= 1.3 * both.needed_entries + 256;
  }

  void merge_where_it_pays() {
    const std::vector<node_id> last = last_columns();
    std::vector<node_id> first_child(size(), no_node);
    std::vector<node_id> next_sibling(size());
    std::vector<std::pair<node_id, node_id>> children;
    // By parent, so that a child is complete when its turn comes; the largest update goes first.
    for (node_id column = 0; column < size(); ++column) {
      if (last[column] != column) continue;
      children.clear();
      for (node_id child = first_child[column]; child != no_node; child = next_sibling[child])
        children.emplace_back(groups_[child].shape.columns - groups_[child].shape.rows, child);
      std::ranges::sort(children);
      for (const auto& [minus_update_rows, child] : children) {
        if (pays(child, column)) merge(child, column);
      }
      if (const node_id parent = groups_[column].shape.parent; parent != no_node)
        next_sibling[column] = std::exchange(first_child[last[parent]], column);
    }
  }

  thread_filled<group> groups_;
  std::vector<node_id> merged_into_;
};

}  // namespace spla::detail
