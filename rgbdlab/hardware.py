"""Which device and number format a run uses."""

import ctypes
import platform

import torch
from accelerate import Accelerator


def accelerator() -> Accelerator:
    """This process's device, and its place among any others."""
    # Unless told that they are on CPUs, torchrun's processes would
    # each train alone.
    return Accelerator(cpu=not torch.accelerator.is_available())


def default_device() -> torch.device:
    """CUDA or MPS where there is one, otherwise the CPU."""
    return accelerator().device


def resolve_precision(precision: str, device: torch.device) -> str:
    """``auto`` means bfloat16 only where the hardware has it.

    Emulated bfloat16 is far slower than float32.
    """
    if precision != "auto":
        return precision
    if device.type == "cuda":
        fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        cpu = torch.cpu.get_capabilities()
        fast = device.type == "cpu" and cpu.get("avx512_bf16", False)
    return "bfloat16" if fast else "float32"


def autocast(precision: str, device: torch.device) -> torch.autocast:
    """Mixed precision, or a context that does nothing in float32."""
    half = resolve_precision(precision, device) == "bfloat16"
    # A CUDA graph cannot hold autocast's cache of cast weights.
    return torch.autocast(
        device.type, torch.bfloat16, half, cache_enabled=False
    )


def keep_freed_memory() -> None:
    """Have glibc reuse freed tensors' memory, for this whole process.

    By default it hands large blocks back to the kernel at once, and a
    training step on a CPU spends a fifth of its time on page faults.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
        ctypes.CDLL(None).mallopt(mmap_max, 0)


def describe(device: torch.device) -> str:
    """The hardware in words, for records and benchmarks."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    cpu = torch.cpu.get_capabilities().get("cpu_name")
    name = cpu or platform.machine()
    if device.type == "mps":
        return f"{name}, MPS"
    return f"{name}, {torch.get_num_threads()} threads"
