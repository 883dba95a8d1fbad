/* Loads a dump. Our own plugin has just written it, so only its length is checked. */
#include "unit.h"

#include <errno.h>
#include <string.h>

static Node *node_at(const Unit *unit, uint32_t id) {
    return id ? &unit->nodes[id] : NULL;
}

bool unit_load(Unit *unit, const char *path) {
    DumpHeader header = {0};
    if (!buffer_read_file(&unit->file, path, SIZE_MAX))
        return false;
    if (unit->file.size >= sizeof(header))
        memcpy(&header, unit->file.data, sizeof(header));
    size_t operands_at = sizeof(header) + header.nodes * sizeof(DumpNode);
    size_t texts_at = operands_at + header.operands * sizeof(uint32_t);
    if (header.nodes < 2 || texts_at + header.texts != unit->file.size) {
        errno = EIO;
        return false;
    }
    const DumpNode *nodes = (const void *)(unit->file.data + sizeof(header));
    const uint32_t *operands = (const void *)(unit->file.data + operands_at);
    const char *texts = unit->file.data + texts_at;

    unit->count = header.nodes;
    unit->nodes = mem_alloc(header.nodes, sizeof(Node));
    unit->operands = mem_alloc(header.operands + 1, sizeof(Node *));
    for (size_t i = 0; i < header.operands; i++)
        unit->operands[i] = node_at(unit, operands[i]);
    for (size_t i = 1; i < header.nodes; i++) {
        const DumpNode *node = &nodes[i];
        unit->nodes[i] = (Node){
            .kind = node->kind,
            .flags = node->flags,
            .line = node->line,
            .column = node->column,
            .align = node->align,
            .count = node->count,
            .type = node_at(unit, node->type),
            .operands = unit->operands + node->first,
            .name = node->name ? texts + node->name : NULL,
            .file = node->file ? texts + node->file : NULL,
            .value = node->value,
            .size = node->size,
        };
    }
    return true;
}

void unit_unload(Unit *unit) {
    free(unit->file.data);
    free(unit->nodes);
    free(unit->operands);
}
