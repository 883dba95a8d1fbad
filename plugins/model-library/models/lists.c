/* The links of std::list. A list is a ring through a node that holds no element. */
#include "cxx.h"

#define LIST_NODE(rest) AS("_ZNSt8__detail15_List_node_base" rest)

struct __mtlc_list_node {
    struct __mtlc_list_node *next, *previous;
};
typedef struct __mtlc_list_node Node;

static void __mtlc_list_join(Node *first, Node *second) {
    first->next = second;
    second->previous = first;
}

void list_hook(Node *node, Node *before) LIST_NODE("7_M_hookEPS0_");
void list_hook(Node *node, Node *before) {
    __mtlc_list_join(before->previous, node);
    __mtlc_list_join(node, before);
}

void list_unhook(Node *node) LIST_NODE("9_M_unhookEv");
void list_unhook(Node *node) {
    __mtlc_list_join(node->previous, node->next);
}

void list_transfer(Node *before, Node *first, Node *end) LIST_NODE("11_M_transferEPS0_S1_");
void list_transfer(Node *before, Node *first, Node *end) {
    if (before == end || first == end)
        return;
    Node *last = end->previous;
    __mtlc_list_join(first->previous, end);
    __mtlc_list_join(before->previous, first);
    __mtlc_list_join(last, before);
}

void list_reverse(Node *ring) LIST_NODE("10_M_reverseEv");
void list_reverse(Node *ring) {
    Node *node = ring;
    do {
        Node *next = node->next;
        node->next = node->previous;
        node->previous = next;
        node = next;
    } while (node != ring);
}

/* `links` are those that the node `old` had. */
static void __mtlc_list_adopt(Node *ring, const Node *links, const Node *old) {
    bool is_empty = links->next == old;
    __mtlc_list_join(ring, is_empty ? ring : links->next);
    __mtlc_list_join(is_empty ? ring : links->previous, ring);
}

void list_swap(Node *a, Node *b) LIST_NODE("4swapERS0_S1_");
void list_swap(Node *a, Node *b) {
    Node of_a = *a, of_b = *b;
    __mtlc_list_adopt(a, &of_b, b);
    __mtlc_list_adopt(b, &of_a, a);
}
