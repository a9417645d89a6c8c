// The fused operators that ONNX Runtime's optimizers write.
#include "frontend/tables/rows.h"

// clang-format off

#define ACTIVATIONS \
    {"Relu", RT_UNARY_RELU}, {"LeakyRelu", RT_UNARY_LEAKY_RELU}, {"Tanh", RT_UNARY_TANH}, \
    {"Sigmoid", RT_UNARY_SIGMOID}, {"HardSigmoid", RT_UNARY_HARD_SIGMOID}, {"HardSwish", RT_UNARY_HARD_SWISH}
#define PRODUCT {READ("alpha", REAL)}, {SETS("transA", FLAG, transpose_a)}, {SETS("transB", FLAG, transpose_b)}

static const onnx_operator rows[] = {
    {ROW("Attention", 1, 2, 6, 2, import_fused_attention),
     RULES(SELF_ATTENTION, {READ("qkv_hidden_sizes", INTEGERS)}, {READ("rotary_embedding_dim", INTEGER)}),
     .limits = "A mask has one to three axes."},
    {ROW("BiasGelu", 1, 2, 2, 1, import_biased_function), .function = RT_UNARY_GELU},
    {ROW("EmbedLayerNormalization", 1, 1, 9, 3, import_embed_norm),
     RULES(SMALL_EPSILON, {READ("mask_index_type", INTEGER)})},
    {ROW("FastGelu", 1, 1, 2, 1, import_biased_function), .function = RT_UNARY_GELU_TANH},
    {ROW("FusedConv", 1, 2, 4, 1, import_fused_conv), .op = RT_OP_CONV,
     RULES(CONVOLUTION, {READ("activation_params", REALS)},
           {SETS("activation", INTEGER, function), CHOICES({"Identity", 0}, ACTIVATIONS, {"Clip", RT_UNARY_CLIP})}),
     .limits = SPATIAL_LIMIT},
    {ROW("FusedGemm", 1, 2, 3, 1, import_fused_gemm), .op = RT_OP_MATMUL,
     RULES(PRODUCT, {READ("beta", REAL)}, {READ("activation_alpha", REAL)}, {READ("activation_beta", REAL)},
           {READ("activation_gamma", REAL)},
           {SETS("activation", INTEGER, function),
            CHOICES({"Identity", 0}, ACTIVATIONS, {"Elu", RT_UNARY_ELU}, {"Selu", RT_UNARY_SELU},
                    {"Softplus", RT_UNARY_SOFTPLUS}, {"Softsign", RT_UNARY_SOFTSIGN},
                    {"ThresholdedRelu", RT_UNARY_THRESHOLDED_RELU}, {"ScaledTanh", RT_UNARY_SCALED_TANH})})},
    {ROW("FusedMatMul", 1, 2, 2, 1, import_fused_matmul), .op = RT_OP_MATMUL,
     RULES(PRODUCT, {READ("transBatchA", FLAG)}, {READ("transBatchB", FLAG)})},
    {UNARY("Gelu", 1, GELU)},
    {ROW("GridSample", 1, 2, 2, 1, import_grid_sample), .op = RT_OP_GRID_SAMPLE, GRID_RULES, .limits = SPATIAL_LIMIT},
    {ROW("GroupQueryAttention", 1, 1, 9, 3, import_group_query_attention),
     RULES({READ("num_heads", INTEGER), .required = true, .positive = true},
           {READ("kv_num_heads", INTEGER), .required = true, .positive = true}, {READ("scale", REAL)},
           {READ("softcap", REAL)}, {READ("local_window_size", INTEGER)}, {READ("do_rotary", FLAG)},
           {READ("rotary_interleaved", FLAG)}, {READ("causal", FLAG), .fallback = 1, .fixed = true},
           {READ("smooth_softmax", INTEGER)}, {READ("qk_output", INTEGER), .fixed = true},
           {READ("sliding_window_cache", FLAG), .fixed = true}, {READ("qk_norm_epsilon", REAL)},
           {READ("k_quant_type", INTEGER), CHOICES({"NONE", 0})}, {READ("v_quant_type", INTEGER), CHOICES({"NONE", 0})}),
     .limits = "total_sequence_length is known at compile time. No smooth softmax, and no inputs after sin_cache."},
    {ROW("MultiHeadAttention", 1, 1, 8, 3, import_multi_head_attention), RULES(FUSED_ATTENTION),
     .limits = "No shared cache buffers, and no output of the scores."},
    {UNARY("QuickGelu", 1, SWISH), RULES(ALPHA(1.702))},
    {ROW("RotaryEmbedding", 1, 4, 4, 1, import_fused_rotary_embedding),
     RULES({READ("interleaved", FLAG)}, {READ("num_heads", INTEGER)}, {READ("rotary_embedding_dim", INTEGER)},
           {READ("scale", REAL)}, {READ("is_packed_batching", FLAG), .fixed = true}),
     .limits = "The scale is 1."},
    {ROW("SkipLayerNormalization", 1, 3, 5, 4, import_skip_norm), RULES(SMALL_EPSILON)},
    {ROW("SkipSimplifiedLayerNormalization", 1, 3, 4, 4, import_skip_rms_norm), RULES(SMALL_EPSILON)},
    {ROW("TransposeMatMul", 1, 2, 2, 1, import_fused_matmul), .op = RT_OP_MATMUL, RULES(PRODUCT)},
};

static const left_out_operator left_out[] = {
    {"BiasAdd BiasDropout BiasSoftmax BiasSplitGelu DecoderAttention FusedMatMulActivation GemmFastGelu GroupNorm "
     "LongformerAttention NhwcConv NhwcFusedConv PackedAttention PackedMultiHeadAttention PagedAttention "
     "RemovePadding RestorePadding SkipGroupNorm",
     "it is written for one kind of hardware. Use the model from before ONNX Runtime optimized it, or optimize it "
     "for CPUExecutionProvider with ORT_ENABLE_EXTENDED"},
    {"BeamSearch GreedySearch Sampling WhisperBeamSearch",
     "it is a whole loop of generation. Compile the decoder inside it, and call that once for each token"},
    {"EPContext", "it holds a program that was compiled for other hardware. Use the model that it was made from"},
};

static const left_out_operator layouts[] = {
    {NULL,
     "ONNX Runtime has rearranged the model for the processor that it ran on. Use the original model, or save it "
     "again with graph_optimization_level = ORT_ENABLE_EXTENDED"},
};

// clang-format on

const operator_domain onnxruntime_domain = {
    .title = "ONNX Runtime's fused operators",
    .names = (const char *const[]){"com.microsoft", NULL},
    ROWS(rows),
    LEFT_OUT(left_out),
};

const operator_domain onnxruntime_layout_domain = {
    .title = "ONNX Runtime's layouts for one processor",
    .names = (const char *const[]){"com.microsoft.nchwc", "com.ms.internal.nhwc", NULL},
    LEFT_OUT(layouts),
};
