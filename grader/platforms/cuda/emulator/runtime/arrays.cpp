// CUDA arrays, and copies of rows and slices. All comes down to cudaMalloc and the plain copies.
#include "runtime/arrays.h"

#include <set>

#include "analyses/report.h"

using namespace emulator;

namespace {

// An H100's.
constexpr cudaExtent LARGEST_FLAT{131072, 65536, 0}, LARGEST_SOLID{16384, 16384, 16384},
    LARGEST_LAYERED{32768, 32768, 2048};

// Empty for a copy that the host waits for.
using CopyQueue = std::optional<cudaStream_t>;

std::set<cudaArray_const_t>& arrays = *new std::set<cudaArray_const_t>;

bool is_array_shape(cudaExtent extent, bool is_layered) {
    const cudaExtent most = is_layered     ? LARGEST_LAYERED
                            : extent.depth ? LARGEST_SOLID
                                           : LARGEST_FLAT;
    const bool is_whole = is_layered ? extent.depth : extent.height || !extent.depth;
    return is_whole && extent.width && extent.width <= most.width && extent.height <= most.height &&
           extent.depth <= most.depth;
}

cudaError_t refuse_array_copy() {
    return refuse_with(cudaErrorInvalidValue, "a copy", "it does not lie within its CUDA array");
}

bool is_within(size_t offset, size_t count, size_t size) {
    return count <= size && offset <= size - count;
}

bool suits_arrays(cudaMemcpyKind kind, bool to_array, bool from_array) {
    if (kind == cudaMemcpyHostToHost) return !to_array && !from_array;
    return kind == cudaMemcpyHostToDevice ? !from_array
                                          : kind != cudaMemcpyDeviceToHost || !to_array;
}

// One end of a copy: an array or pitched memory, and a place in it. Its x is in bytes.
struct BoxEnd {
    cudaArray_const_t array;
    cudaPos place;
    cudaPitchedPtr memory = {};

    bool holds(cudaExtent box) const {
        if (!array) return memory.ptr || !box.width;
        return is_array(array) && is_within(place.x, box.width, array->row_bytes()) &&
               is_within(place.y, box.height, array->rows()) &&
               is_within(place.z, box.depth, array->slices());
    }

    size_t pitch() const { return array ? array->row_bytes() : memory.pitch; }

    char* slice(size_t z) const {
        const size_t row = (place.z + z) * (array ? array->rows() : memory.ysize) + place.y;
        return (array ? array->start : static_cast<char*>(memory.ptr)) + row * pitch() + place.x;
    }
};

BoxEnd pitched_end(const void* start, size_t pitch) {
    return {nullptr, {}, {const_cast<void*>(start), pitch}};
}

cudaError_t copy_slice(char* to, size_t to_pitch, const char* from, size_t from_pitch,
                       cudaExtent box, cudaMemcpyKind kind, CopyQueue queue) {
    if (!queue) return cudaMemcpy2D(to, to_pitch, from, from_pitch, box.width, box.height, kind);
    return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, box.width, box.height, kind, *queue);
}

cudaError_t copy_box(BoxEnd to, BoxEnd from, cudaExtent box, cudaMemcpyKind kind,
                     CopyQueue queue = {}) {
    return call([&] {
        if (!suits_arrays(kind, to.array, from.array)) return cudaErrorInvalidMemcpyDirection;
        if (!to.holds(box) || !from.holds(box)) return refuse_array_copy();
        cudaError_t error = cudaSuccess;
        for (size_t z = 0; z < box.depth && !error; z++)
            error =
                copy_slice(to.slice(z), to.pitch(), from.slice(z), from.pitch(), box, kind, queue);
        return error;
    });
}

// Here an array counts its x in elements, and so does the extent if an array takes part.
cudaError_t copy_in_elements(const cudaMemcpy3DParms* given, CopyQueue queue) {
    return call([&] {
        if (!given) return cudaErrorInvalidValue;
        BoxEnd to{given->dstArray, given->dstPos, given->dstPtr};
        BoxEnd from{given->srcArray, given->srcPos, given->srcPtr};
        cudaExtent box = given->extent;
        for (BoxEnd* end : {&to, &from}) {
            // A GPU refuses some of these that the manual allows.
            if (!end->array && end->place.x && (to.array || from.array))
                throw Unsupported{"a copy between an array and the middle of a row"};
            if (!end->array) continue;
            if (end->memory.ptr || !is_array(end->array)) return cudaErrorInvalidValue;
            end->place.x *= end->array->format.bytes();
            box.width = given->extent.width * end->array->format.bytes();
        }
        return copy_box(to, from, box, given->kind, queue);
    });
}

// The older copies take a run of bytes, which goes on from one row to the next.
cudaError_t copy_run(BoxEnd to, BoxEnd from, size_t bytes, cudaMemcpyKind kind,
                     CopyQueue queue = {}) {
    return call([&] {
        if (!suits_arrays(kind, to.array, from.array)) return cudaErrorInvalidMemcpyDirection;
        for (const BoxEnd& end : {to, from}) {
            if (!end.holds({bytes > 0, 1, 1})) return refuse_array_copy();
            const size_t offset = end.place.y * end.pitch() + end.place.x;
            if (end.array && !is_within(offset, bytes, end.array->rows() * end.pitch()))
                return refuse_array_copy();
        }
        return queue ? cudaMemcpyAsync(to.slice(0), from.slice(0), bytes, kind, *queue)
                     : cudaMemcpy(to.slice(0), from.slice(0), bytes, kind);
    });
}

}  // namespace

bool emulator::is_array(cudaArray_const_t array) { return arrays.contains(array); }

std::optional<TexelFormat> emulator::texel_format(const cudaChannelFormatDesc& given) {
    if (given.f > cudaChannelFormatKindNone) throw Unsupported{"packed or compressed textures"};
    const int bits = given.x;
    const u32 channels = given.z ? 4 : given.y ? 2 : 1;
    const bool is_even = given.y == (channels > 1 ? bits : 0) &&
                         given.z == (channels > 2 ? bits : 0) && given.w == given.z;
    const bool is_float = given.f == cudaChannelFormatKindFloat;
    const bool has_size = bits == 32 || bits == 16 || (bits == 8 && !is_float);
    if (!is_even || !has_size || given.f == cudaChannelFormatKindNone) return {};
    const char whole = given.f == cudaChannelFormatKindSigned ? 's' : 'u';
    return TexelFormat{{!is_float ? whole : bits == 16 ? 'h' : 'f', u8(bits)}, channels};
}

cudaError_t emulator::refuse_with(cudaError_t error, const char* what, const char* why) {
    note_error(formatted("CUDA refused %s, because %s.", what, why));
    return error;
}

cudaError_t emulator::refuse_format(const char* what) {
    return refuse_with(cudaErrorInvalidChannelDescriptor, what,
                       "a texel must have 1, 2 or 4 equal channels of 8, 16 or 32 bits");
}

EXPORTED cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                     cudaChannelFormatKind kind) {
    return {x, y, z, w, kind};
}

EXPORTED cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* description,
                                       cudaExtent extent, unsigned flags) {
    return call([&] {
        if (!array || !description) return cudaErrorInvalidValue;
        if (flags & ~(cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayTextureGather))
            throw Unsupported{"cube maps or sparse arrays"};
        const auto format = texel_format(*description);
        if (!format) return refuse_format("an array");
        if (!is_array_shape(extent, flags & cudaArrayLayered))
            return refuse_with(cudaErrorInvalidValue, "an array",
                               "it is empty, or longer along one axis than a GPU allows");
        cudaArray made{*description, *format, extent, flags};
        const size_t bytes = made.row_bytes() * made.rows() * made.slices();
        if (const cudaError_t error = cudaMalloc(reinterpret_cast<void**>(&made.start), bytes))
            return error;
        return arrays.insert(*array = new cudaArray(made)), cudaSuccess;
    });
}

EXPORTED cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* description,
                                     size_t width, size_t height, unsigned flags) {
    return cudaMalloc3DArray(array, description, {width, height, 0}, flags);
}

EXPORTED cudaError_t cudaFreeArray(cudaArray_t array) {
    return call([&] {
        if (!arrays.erase(array)) return array ? cudaErrorInvalidValue : cudaSuccess;
        const std::unique_ptr<cudaArray> freed(array);
        return cudaFree(freed->start);
    });
}

EXPORTED cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* description, cudaExtent* extent,
                                      unsigned* flags, cudaArray_t array) {
    return call([&] {
        if (!is_array(array)) return cudaErrorInvalidResourceHandle;
        if (description) *description = array->description;
        if (extent) *extent = array->extent;
        if (flags) *flags = array->flags;
        return cudaSuccess;
    });
}

EXPORTED cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* description,
                                        cudaArray_const_t array) {
    return cudaArrayGetInfo(description, nullptr, nullptr, const_cast<cudaArray_t>(array));
}

EXPORTED cudaError_t cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent extent) {
    return call([&] {
        if (!memory) return cudaErrorInvalidValue;
        *memory = {.xsize = extent.width, .ysize = extent.height};
        const size_t rows = extent.height * extent.depth;
        return cudaMallocPitch(&memory->ptr, &memory->pitch, extent.width, rows);
    });
}

EXPORTED cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* given) {
    return copy_in_elements(given, {});
}

EXPORTED cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* given, cudaStream_t stream) {
    return copy_in_elements(given, stream);
}

EXPORTED cudaError_t cudaMemcpy2DToArray(cudaArray_t array, size_t x, size_t y, const void* source,
                                         size_t pitch, size_t width, size_t height,
                                         cudaMemcpyKind kind) {
    return copy_box({array, {x, y}}, pitched_end(source, pitch), {width, height, 1}, kind);
}

EXPORTED cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t array, size_t x, size_t y,
                                              const void* source, size_t pitch, size_t width,
                                              size_t height, cudaMemcpyKind kind,
                                              cudaStream_t stream) {
    return copy_box({array, {x, y}}, pitched_end(source, pitch), {width, height, 1}, kind, stream);
}

EXPORTED cudaError_t cudaMemcpy2DFromArray(void* target, size_t pitch, cudaArray_const_t array,
                                           size_t x, size_t y, size_t width, size_t height,
                                           cudaMemcpyKind kind) {
    return copy_box(pitched_end(target, pitch), {array, {x, y}}, {width, height, 1}, kind);
}

EXPORTED cudaError_t cudaMemcpy2DFromArrayAsync(void* target, size_t pitch, cudaArray_const_t array,
                                                size_t x, size_t y, size_t width, size_t height,
                                                cudaMemcpyKind kind, cudaStream_t stream) {
    return copy_box(pitched_end(target, pitch), {array, {x, y}}, {width, height, 1}, kind, stream);
}

EXPORTED cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t target, size_t to_x, size_t to_y,
                                              cudaArray_const_t source, size_t x, size_t y,
                                              size_t width, size_t height, cudaMemcpyKind kind) {
    return copy_box({target, {to_x, to_y}}, {source, {x, y}}, {width, height, 1}, kind);
}

EXPORTED cudaError_t cudaMemcpyToArray(cudaArray_t array, size_t x, size_t y, const void* source,
                                       size_t bytes, cudaMemcpyKind kind) {
    return copy_run({array, {x, y}}, pitched_end(source, 0), bytes, kind);
}

EXPORTED cudaError_t cudaMemcpyToArrayAsync(cudaArray_t array, size_t x, size_t y,
                                            const void* source, size_t bytes, cudaMemcpyKind kind,
                                            cudaStream_t stream) {
    return copy_run({array, {x, y}}, pitched_end(source, 0), bytes, kind, stream);
}

EXPORTED cudaError_t cudaMemcpyFromArray(void* target, cudaArray_const_t array, size_t x, size_t y,
                                         size_t bytes, cudaMemcpyKind kind) {
    return copy_run(pitched_end(target, 0), {array, {x, y}}, bytes, kind);
}

EXPORTED cudaError_t cudaMemcpyFromArrayAsync(void* target, cudaArray_const_t array, size_t x,
                                              size_t y, size_t bytes, cudaMemcpyKind kind,
                                              cudaStream_t stream) {
    return copy_run(pitched_end(target, 0), {array, {x, y}}, bytes, kind, stream);
}

EXPORTED cudaError_t cudaMemcpyArrayToArray(cudaArray_t target, size_t to_x, size_t to_y,
                                            cudaArray_const_t source, size_t x, size_t y,
                                            size_t bytes, cudaMemcpyKind kind) {
    return copy_run({target, {to_x, to_y}}, {source, {x, y}}, bytes, kind);
}
