/* The prelude, with the standard headers that host code most often includes. Clang reads only what
 * a file uses of a precompiled header. */
#pragma clang system_header

#include "prelude.cuh"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <new>
#include <numeric>
#include <random>
#include <vector>
