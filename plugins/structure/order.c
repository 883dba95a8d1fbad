/* The order of a function's nodes. flow.c is right for any order, but finds a loop or a branch only
 * where its nodes stand together. Clang's own order has that already; other IR gets the order of
 * its dominator tree, with the ways out of each loop put after it. */
#include "body.h"

typedef struct Place {
    Node *node;
    struct Place *dominator;
    size_t first, size, depth; /* in the dominator tree, which numbers descendants from `first` */
    size_t reach;              /* the least depth at which control can leave its descendants */
    size_t entries;            /* other than by back edges */

    struct Place *loop;  /* the header of the innermost loop around it, other than its own */
    struct Place *group; /* while loops are found: the outermost header so far */
    bool is_header;
    struct Place *left; /* the outermost loop that control leaves on its way here */
    size_t open_exits;
    struct Place *best_exit;

    struct Place *inside, *after, *sibling; /* what is placed within and after its loop */
} Place;

typedef VEC(Place *) Places;

Nodes order_by_text(Body *b) {
    Nodes order = {0};
    for (Node *node = b->entry; node; node = node->next) {
        node->index = order.count;
        VEC_PUSH(order, node);
    }
    return order;
}

static bool is_empty(const Node *node) {
    return !node->statements.first && node->exit_kind == EXIT_JUMP;
}

/* Leads each edge past empty nodes. `mark` stops at an endless loop of them. */
static void bypass_empty(Body *b) {
    for (size_t i = 0; i < b->live.count; i++)
        b->live.items[i]->mark = 0;
    for (size_t i = b->live.count; i-- > 0;) {
        Node *node = b->live.items[i];
        for (Edge *edge = node->edges; edge < node->edges + node->edge_count; edge++) {
            size_t walk = ++b->op_count;
            for (; is_empty(edge->to) && edge->to->mark != walk; edge->to = edge->to->edges->to)
                edge->to->mark = walk;
        }
    }
    graph_refresh(b);
}

/* ---- Dominators and loops. Places are indexed in reverse postorder. ------------------------- */

static Place *meet(Place *a, Place *b) {
    while (a != b) {
        if (a > b)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return a;
}

static int by_falling_address(const void *a, const void *b) {
    return (*(Place *const *)a < *(Place *const *)b) - (*(Place *const *)a > *(Place *const *)b);
}

/* Retreating edges do not count, which is exact unless the flow is irreducible. */
static void find_dominators(Place *places, size_t count) {
    Places sources = {0};
    for (Place *place = places + 1; place < places + count; place++) {
        sources.count = 0;
        for (const Edge *edge = place->node->first_in; edge; edge = edge->next_in)
            if (&places[edge->from->index] < place)
                VEC_PUSH(sources, &places[edge->from->index]);
        /* From the last, so that a long chain of ways out is climbed just once. */
        if (sources.count > 2)
            qsort((void *)sources.items, sources.count, sizeof(Place *), by_falling_address);
        for (size_t i = 0; i < sources.count; i++)
            place->dominator = i ? meet(place->dominator, sources.items[i]) : sources.items[0];
        place->entries = sources.count;
        place->depth = place->dominator ? place->dominator->depth + 1 : 0;
    }
    free(sources.items);
}

static void measure_subtrees(Place *places, size_t count) {
    for (size_t i = count; i-- > 0;) {
        Place *place = &places[i];
        place->size++;
        for (uint32_t k = 0; k < place->node->edge_count; k++) {
            const Place *to = &places[place->node->edges[k].to->index];
            size_t depth = to <= place ? to->depth : to->depth - 1;
            if (!is_bare_return(to->node) && depth < place->reach)
                place->reach = depth;
        }
        if (place->dominator) {
            place->first = place->dominator->size; /* for now, from the dominator's own */
            place->dominator->size += place->size;
            if (place->reach < place->dominator->reach)
                place->dominator->reach = place->reach;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (places[i].dominator)
            places[i].first += places[i].dominator->first + 1;
}

static bool dominates(const Place *a, const Place *b) {
    return b->first - a->first < a->size;
}

static Place *group_of(Place *place) {
    while (place->group) {
        if (place->group->group)
            place->group = place->group->group;
        place = place->group;
    }
    return place;
}

static void find_loop(Place *places, Place *header, Places *work) {
    for (const Edge *edge = header->node->first_in; edge; edge = edge->next_in)
        if (dominates(header, &places[edge->from->index]))
            VEC_PUSH(*work, &places[edge->from->index]);
    header->is_header = work->count > 0;
    while (work->count) {
        Place *place = group_of(work->items[--work->count]);
        if (place == header || !dominates(header, place))
            continue;
        place->loop = place->group = header;
        for (const Edge *edge = place->node->first_in; edge; edge = edge->next_in)
            VEC_PUSH(*work, &places[edge->from->index]);
    }
}

/* ---- Placing -------------------------------------------------------------------------------- */

/* Whether control that gets here never comes back to the rest, as after an error. */
static bool is_closed(const Place *place) {
    return place->reach >= place->depth;
}

static void note_exit(Place *place) {
    Place *from = place->dominator, *loop = from->is_header ? from : from->loop;
    for (; loop && loop != place->loop; loop = loop->loop)
        place->left = loop;
    if (!place->left)
        return;
    Place *header = place->left, *best = header->best_exit;
    bool is_return = is_bare_return(place->node);
    header->open_exits += !is_return && (place->entries > 1 || !is_closed(place));
    if (!best || (best->dominator != header && place->size >= best->size) ||
        place->size > 4 * best->size)
        header->best_exit = place;
}

/* Whether it is what follows the loop, rather than something to do before a break. */
static bool follows_loop(const Place *place) {
    if (!place->left || place->entries > 1)
        return place->left != NULL;
    return is_closed(place) ? !place->left->open_exits && place->left->best_exit == place
                            : place->left->open_exits == 1;
}

/* Of the two arms of a branch, whether `b` should come before `a`, which is the true one. */
static bool goes_first(const Place *b, const Place *a) {
    if (!a->left != !b->left)
        return b->left != NULL;
    if (is_closed(a) != is_closed(b))
        return is_closed(b) && b->size <= a->size;
    return a->size > 4 * b->size + 4 || (is_closed(a) && b->size < a->size);
}

/* A node's own arms come before the nodes where arms join. */
static void adopt_children(Place *places, size_t count) {
    for (int joins = 1; joins >= 0; joins--) {
        for (Place *place = places + count; --place > places;) {
            if ((place->entries > 1) != joins)
                continue;
            Place **list = follows_loop(place) ? &place->left->after : &place->dominator->inside;
            Place *rival = *list;
            if (!joins && rival && rival->entries == 1 && list == &place->dominator->inside &&
                place->dominator->node->exit_kind == EXIT_BRANCH && goes_first(rival, place))
                list = &rival->sibling;
            place->sibling = *list;
            *list = place;
        }
    }
}

Nodes order_by_dominance(Body *b) {
    bypass_empty(b);
    size_t count = b->live.count;
    Place *places = mem_alloc(count, sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[i] = (Place){.node = b->live.items[i], .reach = SIZE_MAX};
    find_dominators(places, count);
    measure_subtrees(places, count);
    Places stack = {0};
    for (size_t i = count; i-- > 0;)
        find_loop(places, &places[i], &stack);
    for (size_t i = 1; i < count; i++)
        note_exit(&places[i]);
    adopt_children(places, count);

    Nodes order = {0};
    VEC_PUSH(order, b->entry);
    VEC_PUSH(stack, places);
    while (stack.count) {
        Place *top = stack.items[stack.count - 1];
        if (!top->inside && top->is_header) {
            top->node->loop_end = order.items[order.count - 1];
            top->is_header = false;
        }
        Place **list = top->inside ? &top->inside : &top->after, *next = *list;
        if (!next) {
            stack.count--;
            continue;
        }
        *list = next->sibling;
        VEC_PUSH(order, next->node);
        VEC_PUSH(stack, next);
    }
    for (size_t i = 0; i < count; i++)
        order.items[i]->index = i;
    free(stack.items);
    free(places);
    return order;
}
