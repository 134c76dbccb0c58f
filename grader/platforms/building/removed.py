"""Features that CUDA has removed.

A build that still fails on one goes to a TA, since it may well have worked with an older toolkit.
"""

import re
from dataclasses import dataclass

from grader.model.results import Failure
from grader.platforms.building.repairs import LONGEST_LINE
from grader.platforms.building.running import Broken

# The compilers also quote source lines, but indent those.
COMPLAINT = re.compile(r"(?:\S.*?[:;] )?(?:fatal )?error *: (.+)")


@dataclass(frozen=True)
class Feature:
    name: str
    sign: str
    """A regular expression for the error with which a compiler refuses the feature."""
    trace: str = ""
    """A regular expression for the errors that may remain after a repair."""

    def stands_in_the_way(self, left: str, all_so_far: str) -> bool:
        if re.search(self.sign, left):
            return True
        return bool(self.trace and re.search(self.trace, left) and re.search(self.sign, all_so_far))


FEATURES = (
    Feature(
        "surface references",
        r"\bsurface is not a template|\b(surfaceReference|cudaBindSurfaceToArray)\b",
    ),
    Feature(
        "texture references",
        r"\btexture.? (is not a template|does not name a type)|\btextureReference\b"
        r"|\bcuda(Bind|Unbind)Texture|\bcudaGetTexture(Reference|AlignmentOffset)\b",
        r"[Tt]exture|\btex([123]D|Cubemap)|in device code|__constant__",
    ),
    Feature(
        "shuffles and votes without _sync",
        r"\b__(shfl(_up|_down|_xor)?|any|all|ballot). is undefined|(shfl|vote). without ..sync",
        r"\b__(shfl\w*|any|all|ballot)_sync\b|__activemask",
    ),
    Feature(
        "a program's own version of atomicAdd or of a shuffle",
        r"function .(atomicAdd|__shfl\w*)\(.* has already been defined",
    ),
    Feature(
        "fields of cudaDeviceProp such as clockRate",
        r"cudaDeviceProp.* no member (named )?.((memoryC|c)lockRate|deviceOverlap|computeMode"
        r"|kernelExecTimeoutEnabled|maxTexture1DLinear|singleToDoublePrecisionPerfRatio"
        r"|cooperativeMultiDeviceLaunch)\b",
        "pargradeDeviceProp",
    ),
    Feature(
        "the fields memoryType and isManaged of cudaPointerAttributes",
        r"cudaPointerAttributes.* no member (named )?.(memoryType|isManaged)\b",
    ),
    Feature("hints about managed memory by a device's number", r"\bto .cudaMemLocation\b"),
    Feature(
        "the cudaThread functions",
        r"\bcudaThread(Synchronize|Exit|[GS]et(Limit|CacheConfig))\b",
    ),
    Feature(
        "cudaDeviceSynchronize in device code",
        r"__host__ function\(.cudaDeviceSynchronize.\) from",
    ),
    Feature("launches by cudaConfigureCall", r"\bcuda(ConfigureCall|SetupArgument|Launch)\b"),
    Feature(
        "cooperative launches on several devices",
        r"\b(cudaLaunchCooperativeKernelMultiDevice|this_multi_grid|multi_grid_group)\b",
    ),
    Feature(
        "cudaProfilerInitialize or cudaSetDoubleForDevice",
        r"\bcuda(ProfilerInitialize|SetDoubleFor(Device|Host))\b",
    ),
    Feature(
        "older classes and functions of Thrust or CUB",
        r"namespace .(thrust|cub). has no member (class )?.((unary|binary)_(function|negate)"
        r"|identity|not[12]|optional|async|Sum|Min|Max|(Ine|E)quality|Difference|Division"
        r"|(Constant|Counting|Transform)InputIterator|DiscardOutputIterator|GridBarrier|DeviceSpmv"
        r"|LaneId|WarpId|LaneMask[LG][te]|CTA_SYNC|WARP_(SYNC|ANY|ALL|BALLOT)|BFE|BFI)\b",
    ),
)


def removed_feature(broken: Broken, logs: str) -> Failure | None:
    """Name any removed feature that broke the build. `logs` covers all attempts and repairs."""
    left, all_so_far = _errors(broken.log), _errors(logs)
    names = [each.name for each in FEATURES if each.stands_in_the_way(left, all_so_far)]
    if not (names and broken.mendable):
        return None
    message = (
        f"It uses what this version of CUDA no longer allows: {'; '.join(names)}. "
        "No repair made it build, so a TA must decide."
    )
    update = {"reason": "removed_feature", "message": message, "flagged": True}
    return broken.failure.model_copy(update=update)


def _errors(log: str) -> str:
    found = (COMPLAINT.match(line[:LONGEST_LINE]) for line in log.splitlines())
    return "\n".join(each[1] for each in found if each)
