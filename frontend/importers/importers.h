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
void import_gated_unit(node_import *node);

// linear.c
void import_weighted(node_import *node);
void import_gemm(node_import *node);
void import_causal_conv(node_import *node);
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
void import_log_cumsum_exp(node_import *node);
void import_resize(node_import *node);
void import_roi_align(node_import *node);

// sequence.c
void import_identity(node_import *node);
void import_sequence_construct(node_import *node);
void import_sequence_length(node_import *node);
void import_sequence_at(node_import *node);
void import_sequence_insert(node_import *node);
void import_sequence_erase(node_import *node);
void import_sequence_map(node_import *node);
void import_concat_from_sequence(node_import *node);
void import_split_to_sequence(node_import *node);

void import_einsum(node_import *node);
void import_recurrent(node_import *node);
void import_scan(node_import *node);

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
void import_quantized_embed_norm(node_import *node);

// fused_attention.c
void import_fused_attention(node_import *node);
void import_multi_head_attention(node_import *node);
void import_fused_rotary_embedding(node_import *node);
void import_group_query_attention(node_import *node);

// features.c
void import_scaler(node_import *node);
void import_normalizer(node_import *node);
void import_binarizer(node_import *node);
void import_imputer(node_import *node);
void import_feature_extractor(node_import *node);
void import_feature_vectorizer(node_import *node);
void import_one_hot_encoder(node_import *node);
void import_label_encoder(node_import *node);
void import_zip_map(node_import *node);
int emit_feature_rows(node_import *node, int x); // a float32 matrix, in which a list is one row

// estimators.c
void import_linear_regressor(node_import *node);
void import_linear_classifier(node_import *node);
void import_svm_regressor(node_import *node);
void import_svm_classifier(node_import *node);

// signal.c
void import_hann_window(node_import *node);
void import_blackman_window(node_import *node);
void import_hamming_window(node_import *node);
void import_mel_weights(node_import *node);
void import_dft(node_import *node);
void import_stft(node_import *node);

// spatial.c
void import_grid_sample(node_import *node);
void import_affine_grid(node_import *node);
void import_max_unpool(node_import *node);
void import_col2im(node_import *node);
void import_deform_conv(node_import *node);
void import_center_crop_pad(node_import *node);

// indexing.c
void import_compress(node_import *node);
void import_eye_like(node_import *node);
void import_reverse_sequence(node_import *node);
void import_tensor_scatter(node_import *node);
void import_unique(node_import *node);
void import_grouped_matmul(node_import *node);

// control.c
void import_if(node_import *node);
void import_loop(node_import *node);

// The order of the L1 or L2 norm that the attribute `p` asks for.
rt_reduction norm_attribute(node_import *node);
