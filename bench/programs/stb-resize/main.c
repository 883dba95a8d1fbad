/* Paints Perlin noise, resamples it, and compresses it as a DXT texture. */
#include <stdio.h>
#include <string.h>
#define STB_DXT_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_PERLIN_IMPLEMENTATION
#include <stb/stb_dxt.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_perlin.h>

enum { SMALL = 512, LARGE = 2048, CHANNELS = 4, BLOCK_BYTES = 64 };
static unsigned char small[SMALL * SMALL * CHANNELS], large[LARGE * LARGE * CHANNELS];

int main(void) {
    for (int i = 0; i < SMALL * SMALL * CHANNELS; i++) {
        int x = i / CHANNELS % SMALL, y = i / CHANNELS / SMALL;
        float noise =
            stb_perlin_fbm_noise3((float)x / 64, (float)y / 64, (float)(i % CHANNELS), 2, 0.5F, 4);
        small[i] = (unsigned char)(128 + 60 * noise);
    }
    stbir_resize_uint8_srgb(small, SMALL, SMALL, 0, large, LARGE, LARGE, 0, CHANNELS, 3, 0);
    unsigned sum = 0;
    for (size_t at = 0; at < sizeof(large); at += BLOCK_BYTES) {
        unsigned char block[16];
        stb_compress_dxt_block(block, large + at, 1, STB_DXT_HIGHQUAL);
        for (size_t i = 0; i < sizeof(block); i++)
            sum = sum * 31 + block[i];
    }
    printf("checksum %u\n", sum);
    return 0;
}
