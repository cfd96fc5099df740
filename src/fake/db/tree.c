/* The AVL tree that orders tables, streams, tokens and the entries of each index. */
#include "fake/db/tree.h"

/* The first eight bytes as a number that sorts as they do. */
static uint64_t prefix_of(dyna_str_t key) {
    uint8_t bytes[sizeof(uint64_t)] = {0};
    if (key.len) memcpy(bytes, key.ptr, key.len < sizeof bytes ? key.len : sizeof bytes);
    uint64_t prefix = 0;
    for (size_t i = 0; i < sizeof bytes; i++) prefix = prefix << 8 | bytes[i];
    return prefix;
}

static int compare(const dyna_db_node_t *a, const dyna_db_node_t *b) {
    if (a->prefix != b->prefix) return a->prefix < b->prefix ? -1 : 1;
    return dyna_str_compare(a->key, b->key);
}

static int height(const dyna_db_node_t *node) { return node ? node->height : 0; }

static void measure(dyna_db_node_t *node) {
    int left = height(node->child[0]), right = height(node->child[1]);
    node->height = 1 + (left > right ? left : right);
}

/* Lifts the child on `side` above `node`. */
static dyna_db_node_t *rotate(dyna_db_node_t *node, int side) {
    dyna_db_node_t *top = node->child[side];
    node->child[side] = top->child[!side];
    top->child[!side] = node;
    measure(node);
    measure(top);
    return top;
}

static dyna_db_node_t *balance(dyna_db_node_t *node) {
    int lean = height(node->child[1]) - height(node->child[0]);
    if (lean >= -1 && lean <= 1) {
        measure(node);
        return node;
    }
    int side = lean > 0;
    dyna_db_node_t *heavy = node->child[side];
    if (height(heavy->child[!side]) > height(heavy->child[side])) node->child[side] = rotate(heavy, !side);
    return rotate(node, side);
}

/* Puts `child` below `node`, and rebalances only if that side's height has changed. */
static dyna_db_node_t *adopt(dyna_db_node_t *node, int side, dyna_db_node_t *child, int old_height) {
    node->child[side] = child;
    return height(child) == old_height ? node : balance(node);
}

static dyna_db_node_t *insert(dyna_db_node_t *at, dyna_db_node_t *node, dyna_link_t *successor) {
    if (!at) {
        dyna_list_append(successor, &node->order);
        return node;
    }
    int side = compare(node, at) > 0, old_height = height(at->child[side]);
    return adopt(at, side, insert(at->child[side], node, side ? successor : &at->order), old_height);
}

static dyna_db_node_t *remove_node(dyna_db_node_t *at, dyna_db_node_t *node) {
    if (at != node) {
        int side = compare(node, at) > 0, old_height = height(at->child[side]);
        return adopt(at, side, remove_node(at->child[side], node), old_height);
    }
    if (!node->child[0] || !node->child[1]) return node->child[!node->child[0]];
    dyna_db_node_t *replacement = DYNA_CONTAINER(node->order.next, dyna_db_node_t, order);
    replacement->child[1] = remove_node(node->child[1], replacement);
    replacement->child[0] = node->child[0];
    return balance(replacement);
}

void dyna_db_tree_init(dyna_db_tree_t *tree) {
    *tree = (dyna_db_tree_t){0};
    dyna_list_init(&tree->order);
}

void dyna_db_tree_insert(dyna_db_tree_t *tree, dyna_db_node_t *node) {
    node->child[0] = node->child[1] = NULL;
    node->height = 1;
    node->prefix = prefix_of(node->key);
    tree->root = insert(tree->root, node, &tree->order);
    tree->count++;
}

void dyna_db_tree_remove(dyna_db_tree_t *tree, dyna_db_node_t *node) {
    tree->root = remove_node(tree->root, node);
    dyna_unlink(&node->order);
    tree->count--;
}

void dyna_db_tree_replace(dyna_db_tree_t *tree, dyna_db_node_t *old, dyna_db_node_t *node) {
    dyna_db_node_t **place = &tree->root;
    while (*place != old) place = &(*place)->child[compare(old, *place) > 0];
    *place = node;
    *node = (dyna_db_node_t){.child = {old->child[0], old->child[1]},
                             .prefix = old->prefix,
                             .key = node->key,
                             .height = old->height};
    dyna_list_append(&old->order, &node->order);
    dyna_unlink(&old->order);
}

dyna_db_node_t *dyna_db_tree_seek(const dyna_db_tree_t *tree, dyna_str_t key) {
    const dyna_db_node_t sought = {.key = key, .prefix = prefix_of(key)};
    dyna_db_node_t *best = NULL;
    for (dyna_db_node_t *at = tree->root; at;) {
        int order = compare(&sought, at);
        if (order == 0) return at;
        if (order < 0) best = at;
        at = at->child[order > 0];
    }
    return best;
}

dyna_db_node_t *dyna_db_tree_find(const dyna_db_tree_t *tree, dyna_str_t key) {
    dyna_db_node_t *node = dyna_db_tree_seek(tree, key);
    return node && dyna_str_equal(node->key, key) ? node : NULL;
}

static dyna_db_node_t *node_at(const dyna_db_tree_t *tree, dyna_link_t *link) {
    return link == &tree->order ? NULL : DYNA_CONTAINER(link, dyna_db_node_t, order);
}

dyna_db_node_t *dyna_db_tree_next(const dyna_db_tree_t *tree, const dyna_db_node_t *node) {
    return node_at(tree, node ? node->order.next : tree->order.next);
}

dyna_db_node_t *dyna_db_tree_previous(const dyna_db_tree_t *tree, const dyna_db_node_t *node) {
    return node_at(tree, node ? node->order.prev : tree->order.prev);
}
