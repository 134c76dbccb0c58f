// Texture objects and CUDA arrays. Each line is a name and what was read, for test_textures.py.
#include <cuda_fp16.h>

#include <cstdio>
#include <cstring>
#include <numeric>
#include <vector>

enum How { FETCH, ROW, FLAT, SOLID, ROWS, LAYERS, LEVEL };
using Points = std::vector<float3>;

template <class T>
__device__ T read(How how, cudaTextureObject_t texture, float3 at) {
    if (how == FETCH) return tex1Dfetch<T>(texture, int(at.x));
    if (how == ROW) return tex1D<T>(texture, at.x);
    if (how == FLAT) return tex2D<T>(texture, at.x, at.y);
    if (how == SOLID) return tex3D<T>(texture, at.x, at.y, at.z);
    if (how == ROWS) return tex1DLayered<T>(texture, at.x, int(at.y));
    if (how == LAYERS) return tex2DLayered<T>(texture, at.x, at.y, int(at.z));
    return tex2DLod<T>(texture, at.x, at.y, 0);
}

template <class T>
__global__ void sample(How how, cudaTextureObject_t texture, const float3* points, T* values) {
    values[threadIdx.x] = read<T>(how, texture, points[threadIdx.x]);
}

template <class T>
T* uploaded(const std::vector<T>& values) {
    T* copy;
    cudaMalloc(&copy, values.size() * sizeof(T));
    cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}

template <class T>
void print(const char* name, const std::vector<T>& values) {
    printf("%s", name);
    for (const T value : values) printf(" %.10g", double(value));
    printf("\n");
}

// Each result of type T has channels of type Channel.
template <class T, class Channel = T>
void show(const char* name, How how, cudaResourceDesc resource, cudaTextureDesc sampling,
          const Points& points) {
    cudaTextureObject_t texture = 0;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    std::vector<Channel> values(points.size() * sizeof(T) / sizeof(Channel));
    T* results = reinterpret_cast<T*>(uploaded(values));
    sample<<<1, points.size()>>>(how, texture, uploaded(points), results);
    cudaMemcpy(values.data(), results, points.size() * sizeof(T), cudaMemcpyDeviceToHost);
    cudaDestroyTextureObject(texture);
    print(name, values);
}

template <class T>
cudaResourceDesc linear(const std::vector<T>& values, cudaChannelFormatDesc format) {
    cudaResourceDesc resource{cudaResourceTypeLinear};
    resource.res.linear = {uploaded(values), format, values.size() * sizeof(T)};
    return resource;
}

// It holds 10, 11, 12 and so on.
template <class T = float>
cudaResourceDesc counting(cudaExtent extent, unsigned flags = 0) {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
    cudaResourceDesc resource{cudaResourceTypeArray};
    cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags);
    cudaMemcpy3DParms copy{};
    copy.extent = {extent.width, extent.height ?: 1, extent.depth ?: 1};
    std::vector<T> values(extent.width * copy.extent.height * copy.extent.depth);
    std::iota(values.begin(), values.end(), 10);
    copy.srcPtr = {values.data(), extent.width * sizeof(T), extent.width, copy.extent.height};
    copy.dstArray = resource.res.array.array, copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);
    return resource;
}

cudaTextureDesc mode(cudaTextureAddressMode edge, bool is_normalised, bool filters = false) {
    cudaTextureDesc sampling{{edge, edge, edge}, cudaTextureFilterMode(filters)};
    sampling.normalizedCoords = is_normalised;
    return sampling;
}

void formats() {
    const cudaTextureDesc plain{};
    cudaTextureDesc unit{};
    unit.readMode = cudaReadModeNormalizedFloat;
    const auto ints = linear<int>({2147483647, -7, 5, 6}, cudaCreateChannelDesc<int>());
    show<int>("fetch", FETCH, ints, mode(cudaAddressModeClamp, false), {{-1}, {0}, {1}, {3}, {4}});
    const auto pairs = linear<short>({1, -2, 3, -4}, cudaCreateChannelDesc<short2>());
    show<short2, short>("pairs", FETCH, pairs, plain, {{1}, {0}});
    const auto bytes = linear<uchar4>({{0, 51, 204, 255}}, cudaCreateChannelDesc<uchar4>());
    show<uchar4, unsigned char>("bytes", FETCH, bytes, plain, {{0}});
    show<float4, float>("unit-bytes", FETCH, bytes, unit, {{0}});
    const auto shorts = linear<short>({-32768, -32767, 0, 32767}, cudaCreateChannelDesc<short4>());
    show<float4, float>("unit-shorts", FETCH, shorts, unit, {{0}});
    const auto halves = linear<half>({1.5f, -0.25f}, cudaCreateChannelDescHalf());
    show<float>("halves", FETCH, halves, plain, {{0}, {1}});
}

void edges() {
    const auto row = counting({4});
    const Points texels{{-1.5}, {0}, {0.99}, {3.5}, {4}, {5.5}};
    const Points shares{{-0.375}, {-0.125}, {0.25}, {1}, {1.375}, {2.125}};
    show<float>("clamp", ROW, row, mode(cudaAddressModeClamp, false), texels);
    show<float>("wrap-in-texels", ROW, row, mode(cudaAddressModeWrap, false), texels);
    cudaTextureDesc border = mode(cudaAddressModeBorder, false);
    border.borderColor[0] = 7;
    show<float>("border", ROW, row, border, texels);
    show<float>("unit-clamp", ROW, row, mode(cudaAddressModeClamp, true), shares);
    show<float>("wrap", ROW, row, mode(cudaAddressModeWrap, true), shares);
    show<float>("mirror", ROW, row, mode(cudaAddressModeMirror, true), shares);
}

void shapes() {
    const cudaTextureDesc plain{};
    show<int>("flat", FLAT, counting<int>({3, 2}), plain, {{2, 0}, {0.5, 1.5}, {9, 9}});
    show<int>("level", LEVEL, counting<int>({3, 2}), plain, {{2, 0}, {0.5, 1.5}, {9, 9}});
    show<float>("solid", SOLID, counting({3, 2, 2}), plain, {{1, 0, 0}, {0, 1, 0}, {2, 1, 1}});
    show<float>("rows", ROWS, counting({3, 0, 2}, cudaArrayLayered), plain, {{1, 0}, {2, 1}});
    const auto layers = counting({3, 2, 2}, cudaArrayLayered);
    show<float>("layers", LAYERS, layers, plain, {{1, 1, 0}, {1, 0, 1}, {0, 0, 5}});
    cudaResourceDesc pitched{cudaResourceTypePitch2D};
    auto& own = pitched.res.pitch2D = {nullptr, cudaCreateChannelDesc<int>(), 3, 2};
    const int values[] = {1, 2, 3, 4, 5, 6};
    cudaMallocPitch(&own.devPtr, &own.pitchInBytes, 12, 2);
    cudaMemcpy2D(own.devPtr, own.pitchInBytes, values, 12, 12, 2, cudaMemcpyHostToDevice);
    show<int>("pitched", FLAT, pitched, plain, {{1, 0}, {0, 1}, {3, 1}});
}

void filters() {
    const auto row = counting({4});
    const cudaTextureDesc smooth = mode(cudaAddressModeClamp, false, true);
    show<float>("between", ROW, row, smooth, {{0}, {0.5}, {1}, {1.75}, {0.8}, {4}});
    show<float>("fading", ROW, row, mode(cudaAddressModeBorder, false, true), {{0}, {4.25}});
    show<float>("around", ROW, row, mode(cudaAddressModeWrap, true, true), {{0}, {0.5}});
    show<float>("bilinear", FLAT, counting({3, 2}), smooth, {{1, 1}, {2.25, 0.75}});
    show<float>("trilinear", SOLID, counting({3, 2, 2}), smooth, {{1, 1, 0.75}});
}

void copies() {
    const cudaArray_t array = counting<int>({3, 2}).res.array.array;
    const cudaArray_t other = counting<int>({3, 2}).res.array.array;
    const int given[] = {1, 2, 3, 4};
    std::vector<int> values(6);
    cudaMemcpyToArray(array, 8, 0, given, 8, cudaMemcpyHostToDevice);
    cudaMemcpy2DFromArray(values.data(), 12, array, 0, 0, 12, 2, cudaMemcpyDeviceToHost);
    print("run", values);
    cudaMemcpy2DToArrayAsync(array, 4, 0, given, 8, 4, 2, cudaMemcpyHostToDevice);
    cudaMemcpy2DArrayToArray(other, 0, 0, array, 4, 0, 8, 2);
    cudaMemcpyFromArray(values.data(), other, 0, 0, 24, cudaMemcpyDeviceToHost);
    print("columns", values);
    cudaMemcpy3DParms copy{counting<int>({3, 2, 2}).res.array.array, {1, 1, 0}};
    copy.dstPtr = {values.data() + 1, 12, 3, 1};
    copy.extent = {2, 1, 2}, copy.kind = cudaMemcpyDeviceToHost;
    cudaMemcpy3D(&copy);
    print("box", values);
}

void refusals() {
    cudaArray_t array;
    cudaTextureObject_t texture;
    const cudaTextureDesc plain{}, smooth = mode(cudaAddressModeClamp, false, true);
    const auto format = cudaCreateChannelDesc<int>(), doubles = cudaCreateChannelDesc<double>();
    const auto ints = counting<int>({3, 2});
    auto shifted = linear<int>({1, 2}, format);
    shifted.res.linear.devPtr = static_cast<int*>(shifted.res.linear.devPtr) + 1;
    int values[8];
    const cudaArray_t small = ints.res.array.array;
    print<int>("errors", {
        cudaGetLastError(),
        cudaMallocArray(&array, &format, 131073),
        cudaMallocArray(&array, &doubles, 4),
        cudaCreateTextureObject(&texture, &ints, &smooth, nullptr),
        cudaCreateTextureObject(&texture, &shifted, &plain, nullptr),
        cudaMemcpy2DToArray(small, 4, 0, values, 12, 12, 1, cudaMemcpyHostToDevice),
        cudaMemcpyToArray(small, 4, 0, values, 24, cudaMemcpyHostToDevice),
        cudaMemcpyToArray(small, 0, 0, values, 24, cudaMemcpyDeviceToHost),
        cudaFreeArray(small),
    });
}

int main(int count, char** words) {
    const auto is = [&](const char* word) { return count > 1 && !strcmp(words[1], word); };
    if (is("filters")) filters();
    if (is("mismatch")) show<float>("mismatch", FETCH, counting({4}), {}, {{0}});
    if (is("uncreated")) show<float>("uncreated", FETCH, {cudaResourceTypeLinear}, {}, {{0}});
    if (count == 1) formats(), edges(), shapes(), copies(), refusals();
}
