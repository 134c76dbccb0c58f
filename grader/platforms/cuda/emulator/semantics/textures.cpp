// Reading textures, by the formulas of the programming guide's "Texture Fetching".
#include "semantics/textures.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "analyses/report.h"
#include "machine/machine.h"
#include "races/races.h"
#include "semantics/lanewise.h"

namespace emulator {
namespace {

// A weight has 8 bits after the point.
constexpr double WEIGHT_STEPS = 256;
constexpr double FARTHEST_TEXEL = 0x1p40;

using Channels = std::array<u32, 4>;
using TexelIndex = std::array<s64, 3>;

struct Geometry {
    u32 kind : 2, dimensions : 2, unused : 28;
};

// One lane's fetch.
struct Fetch {
    Warp& warp;
    const Instruction& step;
    int lane;
    const Texture& texture;

    template <class T>
    T coordinate(int index) const {
        return get<T>(warp.registers + step.in[1 + index], lane);
    }
};

const u8* read_texel(Warp& warp, const Instruction& step, int lane, u64 address, u32 bytes) {
    if (warp.block->launch->finds_races) races::fetch(warp, step, lane, address, bytes);
    return host_place(warp, lane, Space::global, address, bytes);
}

u32 channel_value(const Texture& texture, const u8* place) {
    const Type type = texture.format.channel;
    u32 bits = 0;
    memcpy(&bits, place, type.bytes());
    if (type.bits == 32) return bits;
    if (type.is_half()) return std::bit_cast<u32>(half_value(type, bits));
    const s32 value = type.kind == 'u' ? s32(bits) : type.bits == 8 ? s8(bits) : s16(bits);
    if (!texture.has_unit_values) return value;
    const float most = (1 << (type.bits - (type.kind == 's'))) - 1;
    return std::bit_cast<u32>(std::max(value / most, -1.0f));
}

// Negative for the border.
s64 brought_inside(s64 index, s64 size, Texture::Edge edge) {
    if (index >= 0 && index < size) return index;
    if (edge == Texture::border) return -1;
    if (edge == Texture::clamp) return index < 0 ? 0 : size - 1;
    const s64 period = edge == Texture::wrap ? size : 2 * size;
    const s64 phase = (index % period + period) % period;
    return phase < size ? phase : period - 1 - phase;
}

Channels texel(const Fetch& fetch, TexelIndex index) {
    const Texture& texture = fetch.texture;
    u64 address = texture.start;
    for (int axis = 0; axis < 3; axis++) {
        const s64 inside = brought_inside(index[axis], texture.sizes[axis], texture.edges[axis]);
        if (inside < 0) return std::to_array(texture.border_colour);
        address += inside * texture.strides[axis];
    }
    const TexelFormat format = texture.format;
    const u8* place = read_texel(fetch.warp, fetch.step, fetch.lane, address, format.bytes());
    Channels channels{};
    for (u32 i = 0; i < format.channels; i++)
        channels[i] = channel_value(texture, place + i * format.channel.bytes());
    return channels;
}

// In texels.
double position_along(const Fetch& fetch, int axis) {
    const Texture& texture = fetch.texture;
    const double given = fetch.coordinate<float>(axis + (texture.kind == Texture::layered));
    const double position = texture.has_unit_coordinates ? given * texture.sizes[axis] : given;
    return position != position ? 0 : std::clamp(position, -FARTHEST_TEXEL, FARTHEST_TEXEL);
}

Channels nearest_texel(const Fetch& fetch, TexelIndex index, int dimensions) {
    for (int axis = 0; axis < dimensions; axis++) {
        double position = position_along(fetch, axis);
        // As for i / 3.0f: on which side that falls depends on how a GPU scales it.
        const double gap = std::abs(position - std::round(position));
        if (fetch.texture.has_unit_coordinates && gap > 0 && gap < 1 / WEIGHT_STEPS) {
            note_doubt("it reads a texture right on the line between two texels");
            position += settings().bias / WEIGHT_STEPS;
        }
        index[axis] = std::floor(position);
    }
    return texel(fetch, index);
}

// The guide leaves open how the weights and the sum are rounded, so the bias moves both.
Channels interpolated(const Fetch& fetch, TexelIndex first, int dimensions) {
    note_doubt("it uses a texture's linear filtering");
    const int lean = settings().bias;
    double shares[3] = {}, sums[4] = {};
    for (int axis = 0; axis < dimensions; axis++) {
        const double position = position_along(fetch, axis) - 0.5;
        first[axis] = std::floor(position);
        const double steps = (position - first[axis]) * WEIGHT_STEPS;
        const double kept = !lean ? std::round(steps) : lean * std::ceil(lean * steps);
        shares[axis] = kept / WEIGHT_STEPS;
    }
    // A GPU reads a lone row as an image, along its upper edge. So half of it is the border.
    if (dimensions == 1 && fetch.texture.edges[1] == Texture::border)
        dimensions = 2, first[1] = -1, shares[1] = 0.5;
    for (int corner = 0; corner < 1 << dimensions; corner++) {
        TexelIndex index = first;
        double weight = 1;
        for (int axis = 0; axis < dimensions; axis++) {
            const bool is_next = corner >> axis & 1;
            index[axis] += is_next;
            weight *= is_next ? shares[axis] : 1 - shares[axis];
        }
        if (weight == 0) continue;
        const Channels channels = texel(fetch, index);
        if (weight == 1) return channels;
        for (int i = 0; i < 4; i++) sums[i] += weight * std::bit_cast<float>(channels[i]);
    }
    const double error = lean * (fetch.texture.format.channel.bits == 32 ? 0x1p-20 : 0x1p-10);
    Channels result;
    for (int i = 0; i < 4; i++)
        result[i] = std::bit_cast<u32>(float(sums[i] * (1 + (sums[i] < 0 ? -error : error))));
    return result;
}

Channels fetched(Warp& warp, const Instruction& step, int lane) {
    const auto found = textures().find(get<u64>(warp.registers + step.in[0], lane));
    if (found == textures().end()) {
        note_error("A kernel read a texture that was never created or bound, or was destroyed.");
        return {};
    }
    const Fetch fetch{warp, step, lane, found->second};
    const auto geometry = std::bit_cast<Geometry>(step.mode);
    if (geometry.kind != fetch.texture.kind)
        throw Unsupported{"reading a texture by a function that is for another kind of texture"};
    if (geometry.kind == Texture::linear) return texel(fetch, {fetch.coordinate<s32>(0)});
    const TexelIndex start{0, 0, geometry.kind == Texture::layered ? fetch.coordinate<u32>(0) : 0};
    return fetch.texture.interpolates ? interpolated(fetch, start, geometry.dimensions)
                                      : nearest_texel(fetch, start, geometry.dimensions);
}

}  // namespace

std::map<u64, Texture>& textures() {
    static auto& all = *new std::map<u64, Texture>;
    return all;
}

u32 take_geometry(Opcode& opcode) {
    const int plain = opcode.take_any({"1d", "2d", "3d"}), layers = opcode.take_any({"a1d", "a2d"});
    const bool is_indexed = opcode.source.kind != 'f';
    if ((plain < 0 && layers < 0) || (is_indexed && plain != 0)) throw Unsupported{};
    Geometry geometry{};
    geometry.kind = is_indexed ? Texture::linear : plain < 0 ? Texture::layered : Texture::spatial;
    geometry.dimensions = 1 + std::max(plain, layers);
    return std::bit_cast<u32>(geometry);
}

void fetch_from_texture(Warp& warp, const Instruction& step, Mask lanes) {
    warp.has_worked = true;
    for_each_lane(lanes, [&](int lane) {
        const Channels channels = fetched(warp, step, lane);
        for (int i = 0; i < 4; i++) warp.registers[step.out[i]].lane[lane] = channels[i];
    });
}

}  // namespace emulator
