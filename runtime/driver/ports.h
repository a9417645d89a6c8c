// How a model's ports meet the core: the transfers that carry them, where there are any.
#pragma once

#include "runtime/driver/image.h"

// Ports are numbered as in the image: the inputs, then the outputs.

// Whether segments alone read the input, or one makes the output.
bool rt_port_is_direct(const rt_graph *graph, int port);

// Whether each of the port's elements is one integer of the core's, with one scale and offset.
bool rt_port_has_channel_form(const rt_image *image, const rt_graph *graph, int port);

// These two are for such a port. See rt_transfer_numbers and rt_transfer_requantize.
void rt_port_numbers(const rt_image *image, const rt_graph *graph, int port, double *scales,
                     double *offsets);
void rt_port_integers(const rt_image *image, const rt_graph *graph, int port,
                      const rt_tensor *values, void *integers);
