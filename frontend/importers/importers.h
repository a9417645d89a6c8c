// The importers of operators that are more than one IR node with the same operands.
#pragma once

#include "frontend/import.h"

// elementwise.c
void import_binary(node_import *node);
void import_mod(node_import *node);
void import_prelu(node_import *node);
void import_variadic(node_import *node);
void import_mean(node_import *node);
void import_clip(node_import *node);
void import_is_inf(node_import *node);
void import_dropout(node_import *node);

// linear.c
void import_weighted(node_import *node);
void import_gemm(node_import *node);
void import_pool(node_import *node);
void import_global_pool(node_import *node);
void check_padding(node_import *node); // refuses both auto_pad and pads

// normalize.c
void import_softmax(node_import *node);
void import_instance_norm(node_import *node);
void import_group_norm(node_import *node);
void import_rms_norm(node_import *node);
void import_lp_norm(node_import *node);
void import_mean_variance_norm(node_import *node);

// tensors.c
void import_constant(node_import *node);
void import_constant_of_shape(node_import *node);
void import_shape(node_import *node);
void import_size(node_import *node);
void import_split(node_import *node);
void import_space_to_depth(node_import *node);
void import_one_hot(node_import *node);
void import_resize(node_import *node);
void import_roi_align(node_import *node);

// sequence.c
void import_identity(node_import *node);
void import_sequence_construct(node_import *node);
void import_sequence_length(node_import *node);
void import_sequence_at(node_import *node);
void import_sequence_insert(node_import *node);
void import_concat_from_sequence(node_import *node);
void import_split_to_sequence(node_import *node);

void import_einsum(node_import *node);
void import_recurrent(node_import *node);

// attention.c
void import_attention(node_import *node);
void import_rotary_embedding(node_import *node);

// fused.c
void import_fused_conv(node_import *node);
void import_fused_gemm(node_import *node);
void import_fused_matmul(node_import *node);
void import_biased_function(node_import *node);
void import_skip_norm(node_import *node);
void import_skip_rms_norm(node_import *node);
void import_embed_norm(node_import *node);

// fused_attention.c
void import_fused_attention(node_import *node);
void import_multi_head_attention(node_import *node);
void import_fused_rotary_embedding(node_import *node);
void import_group_query_attention(node_import *node);

// control.c
void import_if(node_import *node);
void import_loop(node_import *node);

// The order of the L1 or L2 norm that the attribute `p` asks for.
rt_reduction norm_attribute(node_import *node);
