/* The red-black tree beneath std::map and std::set. It must take the same shape as the library's,
 * since a program can count the comparisons.
 *
 * A header node stands for end(). It is red, its parent is the root and the root's parent is it,
 * and its children are the least and the greatest node. */
#include "cxx.h"

enum { RED, BLACK };
enum { LEFT, RIGHT };

struct __mtlc_tree_node {
    int color;
    struct __mtlc_tree_node *parent, *child[2];
};
typedef struct __mtlc_tree_node Node;

static bool __mtlc_is_red(const Node *node) {
    return node && node->color == RED;
}

static Node *__mtlc_farthest(Node *node, int side) {
    while (node->child[side])
        node = node->child[side];
    return node;
}

static Node *__mtlc_neighbour(Node *node, int side) {
    if (node->child[side])
        return __mtlc_farthest(node->child[side], !side);
    Node *parent = node->parent;
    while (node == parent->child[side]) {
        node = parent;
        parent = parent->parent;
    }
    /* After the root as the greatest node, the climb has gone one step past the header. */
    return side == RIGHT && node->child[RIGHT] == parent ? node : parent;
}

static Node *__mtlc_before(Node *node) {
    bool is_header = node->color == RED && node->parent->parent == node;
    return is_header ? node->child[RIGHT] : __mtlc_neighbour(node, LEFT);
}

#define STEP(name, symbol, result)                                                                 \
    Node *name(Node *node) AS(symbol "St18_Rb_tree_node_base");                                    \
    Node *name(Node *node) {                                                                       \
        return result;                                                                             \
    }

STEP(tree_increment, "_ZSt18_Rb_tree_incrementP", __mtlc_neighbour(node, RIGHT))
STEP(tree_increment_const, "_ZSt18_Rb_tree_incrementPK", __mtlc_neighbour(node, RIGHT))
STEP(tree_decrement, "_ZSt18_Rb_tree_decrementP", __mtlc_before(node))
STEP(tree_decrement_const, "_ZSt18_Rb_tree_decrementPK", __mtlc_before(node))

/* `other`, which may be NULL, takes the node's place under its parent. */
static void __mtlc_replace(Node *header, Node *node, Node *other) {
    if (node == header->parent)
        header->parent = other;
    else
        node->parent->child[node == node->parent->child[RIGHT]] = other;
    if (other)
        other->parent = node->parent;
}

static void __mtlc_attach(Node *parent, int side, Node *node) {
    parent->child[side] = node;
    if (node)
        node->parent = parent;
}

/* The node goes down on that side. */
static void __mtlc_rotate(Node *header, Node *node, int side) {
    Node *riser = node->child[!side];
    __mtlc_attach(node, !side, riser->child[side]);
    __mtlc_replace(header, node, riser);
    __mtlc_attach(riser, side, node);
}

void tree_insert(bool on_left, Node *node, Node *parent, Node *header)
    AS("_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_");
void tree_insert(bool on_left, Node *node, Node *parent, Node *header) {
    int side = on_left ? LEFT : RIGHT;
    node->color = RED;
    node->child[LEFT] = node->child[RIGHT] = NULL;
    __mtlc_attach(parent, side, node);
    if (parent == header)
        header->parent = header->child[RIGHT] = node;
    else if (parent == header->child[side])
        header->child[side] = node;

    while (node != header->parent && node->parent->color == RED) {
        parent = node->parent;
        Node *grandparent = parent->parent;
        side = parent == grandparent->child[RIGHT];
        Node *uncle = grandparent->child[!side];
        grandparent->color = RED;
        if (__mtlc_is_red(uncle)) {
            parent->color = uncle->color = BLACK;
            node = grandparent;
            continue;
        }
        if (node == parent->child[!side]) {
            __mtlc_rotate(header, parent, side);
            parent = node;
        }
        parent->color = BLACK;
        __mtlc_rotate(header, grandparent, !side);
        break;
    }
    header->parent->color = BLACK;
}

/* The paths through `node`, which may be NULL, have one black node too few. */
static void __mtlc_restore_black(Node *header, Node *node, Node *parent) {
    while (node != header->parent && !__mtlc_is_red(node)) {
        int side = node == parent->child[LEFT] ? LEFT : RIGHT;
        if (__mtlc_is_red(parent->child[!side])) {
            parent->child[!side]->color = BLACK;
            parent->color = RED;
            __mtlc_rotate(header, parent, side);
        }
        Node *sibling = parent->child[!side];
        if (!__mtlc_is_red(sibling->child[LEFT]) && !__mtlc_is_red(sibling->child[RIGHT])) {
            sibling->color = RED;
            node = parent;
            parent = parent->parent;
            continue;
        }
        if (!__mtlc_is_red(sibling->child[!side])) {
            sibling->color = RED;
            __mtlc_rotate(header, sibling, !side);
            sibling = parent->child[!side];
        }
        sibling->color = parent->color;
        parent->color = sibling->child[!side]->color = BLACK;
        __mtlc_rotate(header, parent, side);
        return;
    }
    if (node)
        node->color = BLACK;
}

Node *tree_erase(Node *node, Node *header)
    AS("_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_");
Node *tree_erase(Node *node, Node *header) {
    /* A node with two children gives its place and colour to the next, whose own are then lost. */
    bool has_both = node->child[LEFT] && node->child[RIGHT];
    Node *lost = has_both ? __mtlc_farthest(node->child[RIGHT], LEFT) : node;
    Node *orphan = lost->child[lost->child[LEFT] ? LEFT : RIGHT];
    Node *parent = lost->parent == node ? lost : lost->parent;
    int lost_color = lost->color;
    __mtlc_replace(header, lost, orphan);
    if (has_both) {
        __mtlc_attach(lost, LEFT, node->child[LEFT]);
        __mtlc_attach(lost, RIGHT, node->child[RIGHT]);
        __mtlc_replace(header, node, lost);
        lost->color = node->color;
    }
    for (int side = LEFT; side <= RIGHT; side++)
        if (header->child[side] == node)
            header->child[side] = orphan ? __mtlc_farthest(orphan, side) : parent;
    if (lost_color == BLACK)
        __mtlc_restore_black(header, orphan, parent);
    return node;
}
