"""The corners of ops' specifications, against ONNX Runtime."""

import numpy as np
import pytest
from graphs import check, make_inputs, parse, save

# Each case is a graph, or a graph with its opset.
CASES = {
    "integers wrap": """(int8[9] a, uint8[9] b, int16[9] c, uint32[9] d, uint64[9] e)
        => (int8[9] v, uint8[9] w, int16[9] x, uint32[9] y, uint64[9] z) {
        v = Mul(a, a)  square = Mul(b, b)  w = Sub(b, square)
        t = Mul(c, c)  x = Mul(t, c)  u = Mul(d, d)  y = Sub(d, u)  z = Mul(e, e) }""",
    "constant arithmetic": """(float[2] x) => (float[2] y, float[2] z, bool[2] b)
        <float[2] c = {-2.5, 7}, float low = {-1}, float high = {2}> {
        a = Clip(c, low, high)  u = Clip(c, , high)  m = Min(c, high, low)
        s = Sign(c)  f = Mod<fmod = 1>(c, high)  t = Sum(a, u, m, s, f)
        y = Add(x, t)  g = Max(c, low)  z = Mul(x, g)  b = GreaterOrEqual(c, low) }""",
    "integer division": """(int64[20] a) => (int64[20] q, int64[20] r, int64[20] f,
        int64[20] p) <int64 k = {60}, int64 d = {-7}, int64 three = {3}> {
        x = Sub(a, k)  q = Div(x, d)  r = Mod(x, d)  f = Mod<fmod = 1>(x, d)
        p = Pow(x, three) }""",
    "booleans": """(float[3, 4] x, float[4] y, bool[3, 1] c)
        => (bool[3, 4] b, float[3, 4] w, int32[3, 4] i, bool[3, 4] n) {
        l = Less(x, y)  k = Not(c)  b = Xor(l, k)  w = Where(b, x, y)
        i = Cast<to = 6>(x)  n = Cast<to = 9>(x) }""",
    "scalars and doubles": """(float x, double[3] d) => (float y, double[3] e, float z)
        { y = Max(x, x, x)  e = Abs(d)  z = Identity(x) }""",
    "empty": """(float[2, 0] e, float[2, 3] x)
        => (float[2, 3] c, float[2, 1] s, float[2, 0] r, float[2, 2] m)
        <int64[1] one = {1}> {
        c = Concat<axis = 1>(e, x)  s = ReduceSum(e, one)  r = Relu(e)
        t = Transpose(e)  m = MatMul(e, t) }""",
    "slices": """(float[5, 9] x) => (float[?, ?] y, float[?, ?] a, float[?, ?] b)
        <int64[2] from = {-1, 100}, int64[2] to = {-9223372036854775807, 1},
         int64[2] axes = {0, -1}, int64[2] steps = {-2, -3}> {
        y = Slice(x, from, to, axes, steps)
        a, b = Split<axis = 1, num_outputs = 2>(x) }""",
    "pads": """(float[4, 5] x, int32[4, 5] i)
        => (float[?, ?] r, float[?, ?] w, float[?, ?] e, int32[?, ?] c)
        <int64[4] p = {1, -1, 2, 2}, int32 v = {16777217}> {
        r = Pad<mode = "reflect">(x, p)  w = Pad<mode = "wrap">(x, p)
        e = Pad<mode = "edge">(x, p)  c = Pad(i, p, v) }""",
    "blocks and tiles": """(float[1, 8, 2, 4] x)
        => (float[] a, float[] b, float[] c, float[] d) <int64[4] r = {2, 1, 3, 1}> {
        a = DepthToSpace<blocksize = 2>(x)  c = SpaceToDepth<blocksize = 2>(x)
        b = DepthToSpace<blocksize = 2, mode = "CRD">(x)  d = Tile(x, r) }""",
    "gathers": """(float[3, 120] x, int64[2, 4] i) => (float[] a, float[] b, float[] c)
        <int64 last = {-1}> {
        a = Gather<axis = 1>(x, i)  b = Gather(x, last)
        c = GatherElements<axis = 1>(x, i) }""",
    "pools that round up": """(float[1, 2, 7, 8] x)
        => (float[] a, float[] m, int64[] i, float[] n, int64[] j) {
        a = AveragePool<kernel_shape = [3, 3], strides = [2, 3], pads = [1, 0, 0, 0],
                        ceil_mode = 1, count_include_pad = 1>(x)
        m, i = MaxPool<kernel_shape = [2, 3], strides = [2, 2], ceil_mode = 1>(x)
        n, j = MaxPool<kernel_shape = [2, 2], storage_order = 1>(x) }""",
    "transposed convolutions": """(float[1, 4, 3, 3] x, float[4, 2, 3, 3] w, float[4] b)
        => (float[] y, float[] z) {
        y = ConvTranspose<group = 2, strides = [3, 2], output_shape = [10, 6]>(x, w, b)
        z = ConvTranspose<auto_pad = "SAME_LOWER", strides = [2, 2]>(x, w) }""",
    "products": """(float[4] v, float[2, 4, 3] m, int32[2, 3] i, int32[3] j)
        => (float[] a, float[] b, int32[] c)
        { a = MatMul(v, m)  b = MatMul(v, v)  c = MatMul(i, j) }""",
    "reductions": """(float[2, 5, 3] x, int32[7] i)
        => (float[] a, float[] b, float[] c, int64[] d, int32[] e)
        <int64[2] axes = {-1, 1}> {
        a = ReduceL2<keepdims = 0>(x, axes)  b = ReduceLogSumExp(x, axes)
        c = ReduceProd(x, axes)  d = ArgMax<axis = 1, select_last_index = 1>(x)
        e = ReduceMean(i) }""",
    "norms": """(float[2, 4, 4] x, float[4] s, float[4] b)
        => (float[] i, float[] l, float[] g, float[] p) {
        i = InstanceNormalization(x, s, b)  l = LayerNormalization(x, s, b)
        g = GroupNormalization<num_groups = 2>(x, s, b)  p = LpNormalization(x) }""",
    "resizes": """(float[1, 1, 6, 10] x) => (float[] a, float[] b, float[] c, float[] d)
        <float[4] s = {1, 1, 1.5, 0.7}, int64[2] z = {4, 4},
         float[8] roi = {0, 0, 0.2, -0.1, 1, 1, 0.9, 0.8}, int64[4] t = {1, 1, 3, 5}> {
        a = Resize<mode = "linear">(x, "", s)
        b = Resize<mode = "cubic", antialias = 1>(x, "", "", t)
        c = Resize<axes = [2, 3], keep_aspect_ratio_policy = "not_larger">(x, "", "", z)
        d = Resize<mode = "linear", extrapolation_value = 9.0,
                   coordinate_transformation_mode = "tf_crop_and_resize">
                  (x, roi, "", t) }""",
    "quantisation": """(float[3, 4] x) => (int16[] q, float[] y, float[] z)
        <float[3] s = {0.25, 0.00003, 0.5}, int16[3] zero = {1, -2, 3},
         int8[3, 4] w = {1, -2, 3, -4, 5, -6, 7, -8, 0, 1, 2, 3},
         float[3, 2] blocks = {1, 2, 3, 4, 5, 6}> {
        q = QuantizeLinear<axis = 0>(x, s, zero)
        y = DequantizeLinear<axis = 0>(q, s, zero)
        z = DequantizeLinear<block_size = 2>(w, blocks) }""",
    "lstm": """(float[5, 3, 2] x, float[2, 16, 2] w, float[2, 16, 4] r, float[2, 32] b,
        float[2, 3, 4] h, float[2, 12] p) => (float[] y, float[] hy, float[] cy)
        <int32[3] lengths = {5, 1, 3}> {
        y, hy, cy = LSTM<hidden_size = 4, direction = "bidirectional", clip = 2.0>
                        (x, w, r, b, lengths, h, h, p) }""",
    "gru": """(float[4, 2, 3] x, float[1, 6, 3] w, float[1, 6, 2] r, float[1, 12] b)
        => (float[] y, float[] z) {
        y = GRU<hidden_size = 2, direction = "reverse", linear_before_reset = 1>
               (x, w, r, b)
        z = GRU<hidden_size = 2, activations = ["HardSigmoid", "ScaledTanh"],
                activation_alpha = [0.3, 0.8], activation_beta = [0.4, 1.5]>
               (x, w, r, b) }""",
    "activations": """(float[3, 11] x, float[11] s)
        => (float[] a, float[] b, float[] c) {
        d = Celu<alpha = 2.0>(x)  e = Elu<alpha = 0.5>(x)  f = Gelu(x)
        g = Gelu<approximate = "tanh">(x)  h = HardSigmoid<beta = 0.25>(x)
        i = HardSwish(x)  j = LeakyRelu<alpha = 0.5>(x)  k = Mish(x)  l = PRelu(x, s)
        m = Selu(x)  n = Softplus(x)  o = Softsign(x)  p = Tanh(x)
        q = ThresholdedRelu<alpha = 0.5>(x)  r = Clip(x)
        a = Sum(d, e, f, g, h)  b = Mean(i, j, k, l)  c = Sum(m, n, o, p, q, r) }""",
    "functions": """(float[3, 11] x, float[11] s, bool[11] t)
        => (float[] a, float[] b, bool[] c) {
        d = Ceil(x)  e = Erf(x)  f = Exp(x)  g = Log(f)  h = Min(x, s)  i = Neg(x)
        j = Reciprocal(f)  k = Round(x)  l = Sign(x)  m = Sqrt(f)  n = Greater(x, s)
        o = GreaterOrEqual(x, s)  p = LessOrEqual(x, s)  q = IsNaN(x)  r = And(n, t)
        a = Sum(d, e, g, h)  b = Sum(i, j, k, l, m)
        u = And(o, p)  v = Or(r, u)  c = Or(v, q) }""",
    "layers": """(float[2, 4, 5, 6] x, float[6, 2, 3, 2] w, float[4] v, float[3, 4] m)
        => (float[] c, float[] b, float[] l, float[] a, float[] g)
        <float[4] variance = {1, 2, 3, 4}> {
        c = Conv<group = 2, dilations = [1, 2], pads = [1, 0, 2, 1], strides = [2, 1]>
                (x, w)
        b = BatchNormalization<epsilon = 0.01>(x, v, v, v, variance)
        l = LRN<size = 3, alpha = 0.5>(x)  a = GlobalAveragePool(x)
        p = GlobalMaxPool(x)  f = Flatten<axis = 1>(p)  d = Dropout(f)
        g = Gemm<transB = 1, alpha = 0.5>(d, m) }""",
    "more reductions": """(float[2, 5, 3] x) => (float[] a, float[] b, int64[] c)
        <int64[1] axes = {1}> {
        d = ReduceL1(x, axes)  e = ReduceMax(x, axes)  f = ReduceMin(x, axes)
        g = ReduceSumSquare(x, axes)  h = ReduceLogSum(d, axes)
        a = Sum(e, f, g, h)  b = LogSoftmax<axis = 1>(x)  c = ArgMin<axis = -1>(x) }""",
    "made from shapes": """(float[2, 1] x) => (float[] e, float[] r, int64[] i)
        <int64[2] s = {2, 3}, int64[1] one = {1}, int64 from = {7}, int64 to = {-9},
         float start = {0.5}, float end = {2000}, float step = {1.5}> {
        c = ConstantOfShape<value = float[1] {2.5}>(s)  q = Squeeze(x, one)
        u = Unsqueeze(q, one)  b = Expand(x, s)  e = Sum(c, u, b)
        k = Constant<value_int = -3>()  i = Range(from, to, k)
        r = Range(start, end, step) }""",
    "rnn": """(float[4, 2, 3] x, float[1, 2, 3] w, float[1, 2, 2] r) => (float[] y) {
        y = RNN<hidden_size = 2, activations = ["Relu"]>(x, w, r) }""",
    "branches": """(float[2, 1] x) => (float[] y) <int64[1] one = {1}> {
        width = Shape<start = 1>(x)  thin = Equal(width, one)
        y = If(thin) <then_branch = a () => (float[] s) { s = Squeeze(x, one) },
                      else_branch = b () => (float[] t) { t = Neg(x) }> }""",
    "opset 9": (
        """(float[1, 2, 3, 3] x) => (float[] s, float[] u, float[] c, float[] p)
        <float[4] scales = {1, 1, 2, 3}> {
        s = Softmax(x)  u = Upsample(x, scales)  c = Clip<min = -0.5>(x)
        t = Slice<starts = [1], ends = [9], axes = [3]>(x)
        p = Pad<pads = [0, 0, 1, 0, 0, 0, 0, 2], value = 1.5>(t) }""",
        9,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_matches_onnx_runtime(name, tmp_path):
    graph = CASES[name] if isinstance(CASES[name], tuple) else (CASES[name],)
    model = parse(*graph)
    check(save(tmp_path, *graph), model, make_inputs(model))


def test_inputs_that_decide_shapes_are_specialised(tmp_path):
    text = """(int64[2] shape, float[n, 6] x, int64[k] axes) => (float[] y) {
        r = Reshape(x, shape)  y = ReduceSum(r, axes) }"""
    x = np.arange(12, dtype=np.float32).reshape(2, 6)
    for shape, axes in ([3, -1], [0]), ([1, 12], []):
        inputs = {"shape": np.array(shape), "x": x, "axes": np.array(axes, np.int64)}
        check(save(tmp_path, text), parse(text), inputs)


@pytest.mark.parametrize(("precision", "tolerance"), [("f16", 2e-3), ("bf16", 2e-2)])
def test_constants_beyond_the_precision_survive(precision, tolerance, tmp_path):
    text = """(float[4, 8] x) => (float[] y) <float big = {1e6}, float tiny = {1e-9}> {
        a = Mul(x, big)  b = Mul(a, tiny)  c = Mul(b, big)  y = Sigmoid(c) }"""
    model, options = parse(text), ("--precision", precision)
    inputs = make_inputs(model)
    check(save(tmp_path, text), model, inputs, *options, tolerance=tolerance)
