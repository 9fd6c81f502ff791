"""Draws models of one node, with any of the attributes that its op has."""

import random

import numpy as np
from onnx import TensorProto, helper, numpy_helper


class Model:
    """A node under construction. Its first input is `x`, which may be dynamic."""

    def __init__(self, seed):
        self.draws = random.Random(seed)
        self.opset = self.draws.choice([11, 12, 13, 17, 18, 19, 21, 22])
        self.shape, self.dynamic, self.constants = [], set(), []
        self.inputs, self.attributes, self.num_outputs = ["x"], {}, 1

    def chance(self, percent):
        return self.draws.random() * 100 < percent

    def one_of(self, *choices):
        return self.draws.choice(choices)

    def ints(self, count, low, high):
        return [self.draws.randint(low, high) for _ in range(count)]

    def axes(self, least=1):
        """Returns distinct axes of `x`, some of them counted from the end."""
        rank = len(self.shape)
        axes = self.draws.sample(range(rank), self.draws.randint(least, rank))
        return [axis - rank * self.chance(30) for axis in axes]

    def allow_dynamic(self, *axes):
        self.dynamic |= {axis for axis in axes if self.chance(30)}

    def maybe(self, name, value, since=0):
        if self.opset >= since and self.chance(60):
            self.attributes[name] = value

    def constant(self, values, dtype=np.int64):
        """Adds the next input, or leaves it out for None."""
        name = "" if values is None else f"c{len(self.constants)}"
        if name:
            array = np.asarray(values, dtype)
            self.constants.append(numpy_helper.from_array(array, name))
        self.inputs.append(name)

    def weights(self, *shape):
        values = np.reshape(self.ints(int(np.prod(shape)), -4, 4), shape)
        self.constant(values / 8, np.float32)

    def list_or_input(self, name, values, since):
        """Gives a list that was an attribute before the opset `since`."""
        if self.opset < since:
            self.attributes[name] = values
        else:
            self.constant(values)

    def finish(self, op):
        outputs = [f"y{index}" for index in range(self.num_outputs)]
        dims = [f"d{i}" if i in self.dynamic else n for i, n in enumerate(self.shape)]
        graph = helper.make_graph(
            [helper.make_node(op, self.inputs, outputs, **self.attributes)],
            op,
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, dims)],
            [helper.make_empty_tensor_value_info(name) for name in outputs],
            self.constants,
        )
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def get_sizes(self):
        return {f"d{axis}": self.shape[axis] for axis in self.dynamic}


def draw_windows(m, channels, can_dilate=True):
    """Draws the image and its windows, and returns the filter's sizes."""
    rank = m.one_of(1, 2, 2, 3)
    kernel = m.ints(rank, 1, 3)
    m.shape = [m.one_of(1, 2), channels, *m.ints(rank, 5, 9)]
    m.allow_dynamic(0)
    if m.chance(35):
        m.attributes["auto_pad"] = m.one_of("SAME_UPPER", "SAME_LOWER", "VALID")
        # ONNX Runtime departs from the specification if windows leave gaps.
        m.attributes["strides"] = [m.draws.randint(1, size) for size in kernel]
        return kernel
    m.allow_dynamic(*range(2, 2 + rank))
    m.maybe("strides", m.ints(rank, 1, 3))
    m.maybe("pads", [m.draws.randrange(size) for size in 2 * kernel])
    if can_dilate:
        m.maybe("dilations", m.ints(rank, 1, 2))
    return kernel


def draw_conv(m):
    op, groups = m.one_of("Conv", "ConvTranspose"), m.one_of(1, 1, 2, 3)
    inputs, outputs = m.ints(2, 1, 4)
    kernel = draw_windows(m, groups * inputs)
    m.attributes["group"] = groups
    if op == "Conv":
        m.weights(groups * outputs, inputs, *kernel)
    else:
        m.weights(groups * inputs, outputs, *kernel)
        if "auto_pad" not in m.attributes:
            strides = m.attributes.get("strides", [1] * len(kernel))
            m.maybe("output_padding", [m.draws.randrange(s) for s in strides])
    if m.chance(50):
        m.weights(groups * outputs)
    return op


def draw_pool(m):
    op = m.one_of("MaxPool", "AveragePool")
    can_dilate = op == "MaxPool" or m.opset >= 19
    m.attributes["kernel_shape"] = draw_windows(m, m.one_of(1, 3), can_dilate)
    if "auto_pad" not in m.attributes:
        m.maybe("ceil_mode", 1)
    if op == "AveragePool":
        m.maybe("count_include_pad", 1)
    return op


def draw_tensor(m, least=1):
    m.shape = m.ints(m.draws.randint(least, 4), 2, 7)
    m.allow_dynamic(*range(len(m.shape)))


def draw_resize(m):
    m.opset = max(m.opset, 13)
    m.shape = [1, 2, *m.ints(2, 2, 9)]
    m.allow_dynamic(2, 3)
    mode = m.attributes["mode"] = m.one_of("nearest", "linear", "cubic")
    grids = ["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"]
    m.maybe("coordinate_transformation_mode", m.one_of(*grids))
    if mode == "nearest":
        roundings = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
        m.maybe("nearest_mode", m.one_of(*roundings))
    if mode == "cubic":
        m.maybe("cubic_coeff_a", -0.5)
    m.constant(None)
    if m.chance(50):
        scales = [m.one_of(0.5, 0.75, 1.0, 1.5, 2.0, 4.0) for _ in "hw"]
        m.constant([1, 1, *scales], np.float32)
    else:
        m.constant(None)
        m.constant([1, 2, *m.ints(2, 1, 12)])
    return "Resize"


def draw_slice(m):
    draw_tensor(m)
    axes = m.axes()
    ends = [-(2**63) + 1, -9, -3, -1, 0, 1, 2, 5, 9, 2**62]
    for _ in "se":
        m.constant([m.one_of(*ends) for _ in axes])
    m.constant(axes)
    m.constant([m.one_of(1, 1, 2, 3, -1, -2) for _ in axes])
    return "Slice"


def draw_pad(m):
    draw_tensor(m)
    modes = ["constant", "reflect", "edge"] + ["wrap"] * (m.opset >= 19)
    mode = m.attributes["mode"] = m.one_of(*modes)
    m.constant(m.ints(2 * len(m.shape), -(mode == "constant"), 1))
    if m.chance(50):
        m.constant(m.one_of(0, 1.5), np.float32)
    return "Pad"


def draw_reduction(m):
    draw_tensor(m)
    m.maybe("keepdims", 0)
    if m.chance(25):
        m.maybe("axis", m.axes()[0])
        m.maybe("select_last_index", 1, since=12)
        return m.one_of("ArgMax", "ArgMin")
    kind = m.one_of("Sum", "Mean", "Max", "Min", "L1", "L2", "LogSumExp", "SumSquare")
    if m.chance(80):
        m.list_or_input("axes", m.axes(), since=13 if kind == "Sum" else 18)
    return "Reduce" + kind


def draw_along_axis(m):
    draw_tensor(m, least=2)
    op = m.one_of("Softmax", "LogSoftmax", "Flatten", "Split", "Gather", "Concat")
    axis = m.attributes["axis"] = m.axes()[0]
    size = m.shape[axis]
    if op == "Split":
        first, m.num_outputs = m.draws.randint(0, size), 2
        m.list_or_input("split", [first, size - first], since=13)
    elif op == "Gather":
        m.constant(np.reshape(m.ints(6, -size, size - 1), m.one_of([6], [2, 3])))
    elif op == "Concat":
        m.inputs *= m.one_of(1, 2, 3)
    return op


def draw_recurrent(m):
    op, gates = m.one_of(("RNN", 1), ("GRU", 3), ("LSTM", 4))
    direction = m.one_of("forward", "reverse", "bidirectional")
    directions, units = 1 + (direction == "bidirectional"), m.draws.randint(1, 9)
    steps, batch, width = m.shape = m.ints(3, 1, 5)
    m.allow_dynamic(0, 1)
    m.attributes.update(direction=direction, hidden_size=units)
    m.maybe("clip", 0.75)
    m.num_outputs = m.draws.randint(1, 2 + (op == "LSTM"))
    if op != "RNN":
        m.maybe("linear_before_reset" if op == "GRU" else "input_forget", 1)
    m.weights(directions, gates * units, width)
    m.weights(directions, gates * units, units)
    state = (directions, batch, units)
    optional = [(directions, 2 * gates * units), None, state]
    for shape in optional + [state, (directions, 3 * units)] * (op == "LSTM"):
        if m.chance(50):
            m.constant(None)
        elif shape:
            m.weights(*shape)
        else:
            m.constant(m.ints(batch, 1, steps), np.int32)
    return op


KINDS = [
    *(draw_conv, draw_pool, draw_resize, draw_slice),
    *(draw_pad, draw_reduction, draw_along_axis, draw_recurrent),
]


def draw(seed):
    """Returns a model, and the values of its run-time sizes."""
    model = Model(seed)
    op = KINDS[seed % len(KINDS)](model)
    return model.finish(op), model.get_sizes()
