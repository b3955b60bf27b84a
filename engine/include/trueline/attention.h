/* Attention and rotary embedding (docs/reference/workloads/attention.md). Operands may have any
 * strides. They are f32, bf16 or f16; the last two are computed in f32 and rounded once. */
#ifndef TRUELINE_ATTENTION_H
#define TRUELINE_ATTENTION_H

/* attention. Inputs q[batch, heads, queries, dim], k[batch, kv_heads, keys, dim] and
 * v[batch, kv_heads, keys, value_dim], where kv_heads divides heads. Output
 * out[batch, heads, queries, value_dim]. A query that sees no key gets zeros.
 *
 *   scale      Of q times k; "auto" is 1 / sqrt(dim).
 *   softcap    Unless 0, the score becomes softcap * tanh(score / softcap).
 *   alibi      Subtracts |q_idx - kv_idx| * 2^(-8 (h + 1) / heads).
 *   score_mod  An expression (<trueline/tensor_ops.h>) of score, b, h, q_idx, kv_idx, x, y and z.
 *   mask       none, causal, window or document. `is_causal` is PyTorch's name for the second.
 *   window     Unless 0, a query sees its own key and the window - 1 before.
 *   mask_mod   An expression of the same variables but score: true where a key is seen.
 *   align      "start": q_idx counts from 0. "end": the last query has the last key's index.
 *   stages     Tiles of k and v that a GPU holds at once, the one that it computes on included.
 *   extras     The names of the inputs after v, in their order, such as "pages,lengths":
 *
 *     attn_mask  Broadcast to [batch, heads, queries, keys]. Bools keep; floats are added.
 *     x, y, z    Broadcast likewise, for the expressions.
 *     documents  Integers [keys] or [batch, keys]. A query sees only keys of its own document.
 *     lengths    i32 or i64 [batch]. Later keys, and their pages, are never read.
 *     pages      i32 or i64 [batch, n]. k and v are then [pool, kv_heads, page size, ...].
 *
 * With pages or lengths there is a second output, info, an i32 for each sequence. Unless it is
 * TL_ATTENTION_OK, no key of that sequence is read, its `out` is NaN, and `status` fails. */
enum { TL_ATTENTION_OUT, TL_ATTENTION_INFO };
enum { TL_ATTENTION_OK, TL_ATTENTION_BAD_PAGE, TL_ATTENTION_BAD_LENGTH };
enum { TL_ATTENTION_MAX_STAGES = 4 };

/* rope. Input x[batch, heads, seq, dim] and optionally positions, i32 or i64 [seq] or [batch, seq],
 * which are otherwise 0, 1, ... Output out, which may be the very view that x is. Pair i turns by
 * (position + offset) * base^(-2 i / rotary_dim).
 *
 *   pairing     "half": elements i and i + rotary_dim / 2. "interleaved": 2 i and 2 i + 1.
 *   base        10000 by default.
 *   offset      0 by default.
 *   rotary_dim  How many elements turn; the rest are copied. 0, the default, is all. */

#endif
