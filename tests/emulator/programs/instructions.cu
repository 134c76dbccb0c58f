// Runs PTX instruction forms over a table of operands and prints one digest a form.
// With --all it prints every row instead: form a b c d -> result.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <vector>

#include "digest.h"
#include "instructions_float.cuh"
#include "instructions_integer.cuh"
#include "instructions_memory.cuh"
#include "instructions_warp.cuh"

constexpr int BLOCK_SIZE = 64;
constexpr int MIN_RANDOM_ROWS = 400;

using Table = std::vector<Row>;
using Draw = uint64_t (*)(Random&);

// Every pair of edges as a and b, then random rows up to a whole number of blocks.
static Table make_table(const std::vector<uint64_t>& edges, Draw draw) {
    Random random{1};
    Table table;
    const size_t count = edges.size();
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++) {
            uint64_t c = table.size() % 3 == 2 ? draw(random) : edges[(i + 3 * j) % count];
            uint64_t d = table.size() % 5 == 4 ? draw(random) : edges[(5 * i + j + 1) % count];
            table.push_back({edges[i], edges[j], c, d});
        }
    }
    while (table.size() < count * count + MIN_RANDOM_ROWS || table.size() % BLOCK_SIZE != 0) {
        table.push_back({draw(random), draw(random), draw(random), draw(random)});
    }
    return table;
}

// Half are shortened, so that shift counts, bit positions and quotients vary too.
static uint64_t draw_integer(Random& random) {
    uint64_t bits = random.next(), shape = random.next();
    if (shape % 4 == 0) return bits % 72;
    if (shape % 4 == 1) return int64_t(bits) >> (shape >> 8) % 64;
    return bits;
}

static Table integer_table() {
    return make_table({0, 1, 2, UINT64_MAX, 7, 8, 15, 16, 31, 32, 33, 63, 64, 127, 128, 255, 256,
                       0x7fff, 0x8000, 0xffff, 0x7fffff, 0x800000, 0xffffff, 0x7fffffff,
                       0x80000000, 0xffffffff, INT64_MAX, uint64_t(INT64_MIN)},
                      draw_integer);
}

template <class Float>
static uint64_t bits_of(Float value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    return bits;
}

// Most have exponents near zero, where sums round and conversions do not saturate.
template <class Float>
static uint64_t draw_float(Random& random) {
    uint64_t bits = random.next(), shape = random.next();
    if (shape % 4 == 0) return bits >> (64 - 8 * sizeof(Float));
    return bits_of(std::ldexp(Float(int64_t(bits)), int((shape >> 8) % 48) - 72));
}

template <class Float>
static Table float_table() {
    using Limits = std::numeric_limits<Float>;
    const Float values[] = {
        0.0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 3, Float(0.1), 255.5, -128.5, 32767.5, 65536,
        0x1p31, -0x1p31, 0x1p32, 0x1p63, -0x1p63, 0x1p64, 1 + Limits::epsilon(), Limits::min(),
        Limits::denorm_min(), -Limits::denorm_min(), Limits::max(), Limits::infinity(),
        -Limits::infinity(), Limits::quiet_NaN()};
    std::vector<uint64_t> edges;
    for (Float value : values) edges.push_back(bits_of(value));
    return make_table(edges, draw_float<Float>);
}

template <void (*forms)(Context&)>
__global__ void evaluate(const Row* rows, uint64_t* global_words, uint64_t* results) {
    __shared__ uint64_t shared_words[BLOCK_SIZE];
    int row = blockIdx.x * BLOCK_SIZE + threadIdx.x;
    Context context{rows[row], results + row, int(gridDim.x * BLOCK_SIZE),
                    __cvta_generic_to_global(global_words + row),
                    uint32_t(__cvta_generic_to_shared(shared_words + threadIdx.x)), nullptr};
    forms(context);
}

static void require(cudaError_t error) {
    if (error == cudaSuccess) return;
    printf("failed: %s\n", cudaGetErrorName(error));
    exit(1);
}

static void print_rows(const char* name, const Table& table, const uint64_t* results) {
    for (const Row& row : table) {
        printf("%s %lx %lx %lx %lx -> %lx\n", name, row.a, row.b, row.c, row.d, *results++);
    }
}

template <void (*forms)(Context&)>
static void run(const Table& table, bool every_row) {
    std::vector<const char*> names;
    Context naming{};
    naming.names = &names;
    forms(naming);

    const size_t count = table.size(), form_bytes = count * sizeof(uint64_t);
    std::vector<uint64_t> results(names.size() * count);
    Row* rows;
    uint64_t *words, *on_device;
    require(cudaMalloc(&rows, count * sizeof(Row)));
    require(cudaMalloc(&words, form_bytes));
    require(cudaMalloc(&on_device, names.size() * form_bytes));
    require(cudaMemcpy(rows, table.data(), count * sizeof(Row), cudaMemcpyHostToDevice));
    evaluate<forms><<<count / BLOCK_SIZE, BLOCK_SIZE>>>(rows, words, on_device);
    require(cudaGetLastError());
    require(cudaMemcpy(results.data(), on_device, names.size() * form_bytes,
                       cudaMemcpyDeviceToHost));
    require(cudaFree(rows));
    require(cudaFree(words));
    require(cudaFree(on_device));

    for (size_t form = 0; form < names.size(); form++) {
        if (every_row) print_rows(names[form], table, &results[form * count]);
        else printf("%s %016llx\n", names[form], digest(&results[form * count], form_bytes));
    }
}

int main(int argc, char** argv) {
    const bool every_row = argc > 1 && strcmp(argv[1], "--all") == 0;
    const Table integers = integer_table();
    Table zero_divisors = integers;
    for (Row& row : zero_divisors) row.b = 0;

    run<arithmetic_forms>(integers, every_row);
    run<carry_forms>(integers, every_row);
    run<division_forms>(integers, every_row);
    run<zero_division_forms>(zero_divisors, every_row);
    run<bit_forms>(integers, every_row);
    run<comparison_forms>(integers, every_row);
    run<conversion_forms>(integers, every_row);
    run<narrow_access_forms>(integers, every_row);
    run<global_atomic_forms>(integers, every_row);
    run<shared_atomic_forms>(integers, every_row);
    run<warp_forms>(integers, every_row);
    run<integer_to_float_forms>(integers, every_row);
    run<f32_forms>(float_table<float>(), every_row);
    run<f64_forms>(float_table<double>(), every_row);
}
