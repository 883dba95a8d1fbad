// Dense products and factorisations, large and small.
#include <Eigen/Dense>
#include <cstdio>

int main() try {
    const int size = 500;
    Eigen::MatrixXd a(size, size);
    for (int i = 0; i < size * size; i++)
        a(i / size, i % size) =
            static_cast<double>(i * 2654435761U >> 24) / 256 + (i % (size + 1) ? 0 : size);
    double total = 0;
    for (int turn = 0; turn < 4; turn++) {
        const Eigen::MatrixXd square = a * a.transpose();
        total += square.llt().solve(a.col(turn)).sum() + a.partialPivLu().solve(a.col(turn)).sum();
    }
    Eigen::Matrix4d small = a.topLeftCorner<4, 4>();
    for (int turn = 0; turn < 3000000; turn++)
        small = small.inverse() + Eigen::Matrix4d::Identity();
    std::printf("%.6f %.6f\n", total, small.trace());
} catch (...) {
    return 1;
}
