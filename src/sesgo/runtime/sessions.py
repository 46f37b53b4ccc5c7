"""Open an ONNX graph, on a GPU where ONNX Runtime has one."""

import os
from importlib.util import find_spec
from pathlib import Path

# ONNX Runtime reports usage over the network unless this is set when it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

type Session = onnxruntime.InferenceSession

_CPU = "CPUExecutionProvider"
GPU = "CUDAExecutionProvider"


def open_session(path: Path) -> Session:
    options = onnxruntime.SessionOptions()
    # One stream a core is faster than sharing each operation among the cores.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
    if GPU in onnxruntime.get_available_providers() and find_spec("onnx"):
        session = onnxruntime.InferenceSession(
            with_float_products(path), options, list(dict.fromkeys([GPU, _CPU]))
        )
        if GPU in session.get_providers():  # It is left out when no device answers.
            return session
    # On a CPU, these fused kernels are slower than the operators that they replace.
    return onnxruntime.InferenceSession(
        path, options, [_CPU], disabled_optimizers=["SkipLayerNormFusion", "BiasGeluFusion"]
    )


def with_float_products(path: Path) -> bytes:
    """The graph with the same whole numbers multiplied as floats, as CUDA lacks our int8 operator."""
    import onnx
    from onnx.helper import make_node

    model = onnx.load(path)
    nodes = []
    for node in model.graph.node:
        if node.op_type != "MatMulIntegerToFloat":
            nodes.append(node)
            continue
        (whole, columns, _, scales, zero, *more), (out,) = node.input, node.output
        nodes += [
            *(
                make_node("Cast", [name], [f"{out}.{role}"], to=onnx.TensorProto.FLOAT)
                for role, name in (("whole", whole), ("columns", columns), ("zero", zero))
            ),
            make_node("Sub", [f"{out}.whole", f"{out}.zero"], [f"{out}.centred"]),
            make_node("MatMul", [f"{out}.centred", f"{out}.columns"], [f"{out}.product"]),
            make_node("Mul", [f"{out}.product", scales], [f"{out}.scaled"]),
            make_node("Sum", [f"{out}.scaled", *more[1:]], [out]),  # The bias, where there is one.
        ]
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    return model.SerializeToString()
