// Reads a mesh in Wavefront's format, and cuts its faces into triangles.
#define TINYOBJLOADER_IMPLEMENTATION
#include <cstdio>
#include <sstream>
#include <tiny_obj_loader.h>

int main() try {
    const int side = 120;
    std::ostringstream mesh;
    mesh << "mtllib paint\nusemtl red\ng ground\n";
    for (int i = 0; i < side * side; i++)
        mesh << "v " << i % side << ".5 " << i / side << ' ' << i * i % 7 << "e-2\n";
    for (int i = 1; i + side + 1 < side * side; i++)
        mesh << "f " << i << ' ' << i + 1 << ' ' << i + side + 1 << ' ' << i + side << '\n';
    size_t corners = 0;
    for (int turn = 0; turn < 40; turn++) {
        tinyobj::ObjReader reader;
        if (!reader.ParseFromString(mesh.str(), "newmtl red\nKd 1 0 0\n"))
            return 1;
        corners += reader.GetShapes().at(0).mesh.indices.size() + reader.GetMaterials().size();
    }
    std::printf("%zu corners\n", corners);
} catch (...) {
    return 1;
}
