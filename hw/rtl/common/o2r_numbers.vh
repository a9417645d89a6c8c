// Arithmetic on widths that are parameters.
`ifndef O2R_NUMBERS_VH
`define O2R_NUMBERS_VH

`define O2R_MAX(left, right) ((left) > (right) ? (left) : (right))

// The two widths may be equal. A signal to sign-extend is given by its bare name.
`define O2R_ZERO_EXTEND(value, narrow, wide) {{((wide) - (narrow)) {1'b0}}, value}
`define O2R_SIGN_EXTEND(signal, narrow, wide) {{((wide) - (narrow)) {signal[(narrow)-1]}}, signal}

`endif
