/* Packs rectangles as walls into a grid, and asks which cells stay connected as doors open. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define STBCC_GRID_COUNT_X_LOG2 8
#define STBCC_GRID_COUNT_Y_LOG2 8
#define STB_CONNECTED_COMPONENTS_IMPLEMENTATION
#define STB_RECT_PACK_IMPLEMENTATION
#include <stb/stb_connected_components.h>
#include <stb/stb_rect_pack.h>

enum { SIDE = 256, ROOMS = 600 };
static unsigned char walls[SIDE * SIDE];
static stbcc_grid grid;

static int random_below(int limit) {
    static unsigned state = 1;
    state = state * 1664525 + 1013904223;
    return (int)(state >> 16) % limit;
}

int main(void) {
    static stbrp_node nodes[SIDE];
    static stbrp_rect rooms[ROOMS];
    for (int i = 0; i < ROOMS; i++)
        rooms[i] = (stbrp_rect){.w = 4 + random_below(12), .h = 4 + random_below(12)};
    stbrp_context packer;
    stbrp_init_target(&packer, SIDE, SIDE, nodes, SIDE);
    stbrp_pack_rects(&packer, rooms, ROOMS);
    memset(walls, 1, sizeof(walls));
    for (const stbrp_rect *room = rooms; room < rooms + ROOMS; room++)
        for (int y = 1; room->was_packed && y < room->h; y++)
            memset(&walls[(room->y + y) * SIDE + room->x + 1], 0, (size_t)room->w - 1);

    stbcc_init_grid(&grid, walls, SIDE, SIDE);
    int connected = 0;
    for (int turn = 0; turn < 12000; turn++) {
        int x = random_below(SIDE), y = random_below(SIDE);
        stbcc_update_grid(&grid, x, y, 0);
        connected += stbcc_query_grid_node_connection(&grid, x, y, 2, 2);
    }
    printf("%d doors lead to the first room\n", connected);
    return 0;
}
