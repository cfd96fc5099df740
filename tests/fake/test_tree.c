/* The ordered tree that holds the entries of an index. */
#include "fake/db/tree.h"
#include "support/test.h"

#include <stdio.h>

enum { KEYS = 500 };

static int checked_height(const dyna_db_node_t *node) {
    if (!node) return 0;
    int left = checked_height(node->child[0]), right = checked_height(node->child[1]);
    REQUIRE(left - right <= 1 && right - left <= 1);
    REQUIRE(node->height == 1 + (left > right ? left : right));
    return node->height;
}

TEST(stays_balanced_and_ordered_through_random_changes) {
    static dyna_db_node_t nodes[KEYS];
    static char keys[KEYS][20];
    bool present[KEYS] = {0};
    dyna_db_tree_t tree;
    dyna_db_tree_init(&tree);
    for (int i = 0; i < KEYS; i++)
        nodes[i].key = dyna_sn(
            keys[i], (size_t)snprintf(keys[i], sizeof keys[i], "key-%05d", i)); /* ten share a prefix */
    for (size_t step = 0; step < 5000; step++) {
        size_t chosen = step < KEYS ? step : test_below(KEYS);
        (present[chosen] ? dyna_db_tree_remove : dyna_db_tree_insert)(&tree, &nodes[chosen]);
        present[chosen] = !present[chosen];
        if (present[chosen] && step % 2) {
            dyna_db_node_t twin = {.key = nodes[chosen].key};
            dyna_db_tree_replace(&tree, &nodes[chosen], &twin);
            REQUIRE(dyna_db_tree_find(&tree, twin.key) == &twin);
            dyna_db_tree_replace(&tree, &twin, &nodes[chosen]);
        }
        checked_height(tree.root);
        size_t probe = test_below(KEYS), above = probe, count = 0;
        while (above < KEYS && !present[above]) above++;
        REQUIRE(dyna_db_tree_seek(&tree, nodes[probe].key) == (above < KEYS ? &nodes[above] : NULL));
        REQUIRE(dyna_db_tree_find(&tree, nodes[probe].key) == (present[probe] ? &nodes[probe] : NULL));
        const dyna_db_node_t *last = NULL;
        for (size_t i = 0; i < KEYS; i++) {
            if (!present[i]) continue;
            REQUIRE(dyna_db_tree_next(&tree, last) == &nodes[i] &&
                    dyna_db_tree_previous(&tree, &nodes[i]) == last);
            last = &nodes[i];
            count++;
        }
        REQUIRE(!dyna_db_tree_next(&tree, last) && tree.count == count);
    }
}
