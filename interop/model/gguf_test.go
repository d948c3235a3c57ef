//go:build slow

package model

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"readback/interop/peer"
)

// GGUF's codes for value types, tensor types and token types.
const (
	typeUint32, typeInt32, typeFloat32, typeString, typeArray uint32 = 4, 5, 6, 8, 9
	tensorF32, tensorBF16                                     uint32 = 0, 30
	tokenNormal, tokenControl                                 int32  = 1, 3
	alignment                                                        = 32
)

var tensorNames = strings.NewReplacer(
	"model.embed_tokens", "token_embd", "model.norm", "output_norm", "model.layers", "blk",
	"input_layernorm", "attn_norm", "post_attention_layernorm", "ffn_norm",
	"self_attn.q_proj", "attn_q", "self_attn.k_proj", "attn_k", "self_attn.v_proj", "attn_v", "self_attn.o_proj", "attn_output",
	"mlp.gate_proj", "ffn_gate", "mlp.up_proj", "ffn_up", "mlp.down_proj", "ffn_down",
)

type smolConfig struct {
	Context uint32  `json:"max_position_embeddings"`
	Width   uint32  `json:"hidden_size"`
	Layers  uint32  `json:"num_hidden_layers"`
	Inner   uint32  `json:"intermediate_size"`
	Heads   uint32  `json:"num_attention_heads"`
	KVHeads uint32  `json:"num_key_value_heads"`
	BOS     uint32  `json:"bos_token_id"`
	EOS     uint32  `json:"eos_token_id"`
	Theta   float32 `json:"rope_theta"`
	Epsilon float32 `json:"rms_norm_eps"`
}

type tensor struct {
	Shape []uint64 `json:"shape"`
	Span  [2]int64 `json:"data_offsets"`
}

// ggufHead is the part of a GGUF file between the counts and the tensors' data.
type ggufHead struct {
	bytes.Buffer
	keys uint64
}

func (h *ggufHead) put(values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			h.put(uint64(len(text)), []byte(text))
		} else {
			_ = binary.Write(h, binary.LittleEndian, value) // a buffer takes everything
		}
	}
}

func (h *ggufHead) key(name string, values ...any) {
	h.keys++
	h.put(name)
	h.put(values...)
}

func (h *ggufHead) texts(name string, texts []string) {
	h.key(name, typeArray, typeString, uint64(len(texts)))
	for _, text := range texts {
		h.put(text)
	}
}

// writeGGUF repacks SmolLM2's own bfloat16 weights for llama.cpp, whose converter would need PyTorch.
func writeGGUF(t *testing.T, dir, path string) {
	config := readJSON[smolConfig](t, filepath.Join(dir, "config.json"))
	weights, err := os.Open(filepath.Join(dir, "model.safetensors"))
	peer.Must(t, err)
	defer func() { peer.Must(t, weights.Close()) }()
	var indexSize int64
	peer.Must(t, binary.Read(weights, binary.LittleEndian, &indexSize))
	var tensors map[string]tensor
	peer.Must(t, json.NewDecoder(io.LimitReader(weights, indexSize)).Decode(&tensors))
	delete(tensors, "__metadata__")
	names := slices.Sorted(maps.Keys(tensors))

	head := describe(t, dir, config)
	var offset int64
	for _, name := range names {
		shape, size, kind := slices.Clone(tensors[name].Shape), tensors[name].Span[1]-tensors[name].Span[0], tensorBF16
		if slices.Reverse(shape); len(shape) == 1 {
			size, kind = 2*size, tensorF32
		}
		head.put(tensorNames.Replace(name), uint32(len(shape)), shape, kind, offset)
		offset += size // every size is a multiple of the alignment
	}
	var start ggufHead
	start.put([]byte("GGUF"), uint32(3), uint64(len(names)), head.keys, head.Bytes())
	start.put(make([]byte, -start.Len()&(alignment-1)))

	file, err := os.Create(path)
	peer.Must(t, err)
	out := bufio.NewWriter(file)
	_, _ = start.WriteTo(out) // Flush reports the first error
	for _, name := range names {
		each := tensors[name]
		data := make([]byte, each.Span[1]-each.Span[0])
		_, err := weights.ReadAt(data, 8+indexSize+each.Span[0])
		peer.Must(t, err)
		switch {
		case len(each.Shape) == 1:
			for value := range slices.Chunk(data, 2) {
				_, _ = out.Write([]byte{0, 0, value[0], value[1]})
			}
		case strings.Contains(name, "q_proj") || strings.Contains(name, "k_proj"):
			// llama.cpp rotates neighbouring rows of a head, where the weights pair its two halves.
			rows := slices.Collect(slices.Chunk(data, 2*int(each.Shape[1])))
			for attention := range slices.Chunk(rows, int(config.Width/config.Heads)) {
				for i := range len(attention) / 2 {
					_, _ = out.Write(slices.Concat(attention[i], attention[i+len(attention)/2]))
				}
			}
		default:
			_, _ = out.Write(data)
		}
	}
	peer.Must(t, out.Flush())
	peer.Must(t, file.Close())
}

func describe(t *testing.T, dir string, c smolConfig) *ggufHead {
	tokenizer := readJSON[struct {
		Added []struct{ ID int } `json:"added_tokens"`
		Model struct {
			Vocab  map[string]int
			Merges []string
		}
	}](t, filepath.Join(dir, "tokenizer.json"))
	tokens := make([]string, len(tokenizer.Model.Vocab))
	for token, id := range tokenizer.Model.Vocab {
		tokens[id] = token
	}
	types := slices.Repeat([]int32{tokenNormal}, len(tokens))
	for _, added := range tokenizer.Added {
		types[added.ID] = tokenControl
	}
	h := &ggufHead{}
	h.key("general.architecture", typeString, "llama")
	h.key("llama.context_length", typeUint32, c.Context)
	h.key("llama.embedding_length", typeUint32, c.Width)
	h.key("llama.block_count", typeUint32, c.Layers)
	h.key("llama.feed_forward_length", typeUint32, c.Inner)
	h.key("llama.attention.head_count", typeUint32, c.Heads)
	h.key("llama.attention.head_count_kv", typeUint32, c.KVHeads)
	h.key("llama.attention.layer_norm_rms_epsilon", typeFloat32, c.Epsilon)
	h.key("llama.rope.freq_base", typeFloat32, c.Theta)
	h.key("tokenizer.ggml.model", typeString, "gpt2")
	h.key("tokenizer.ggml.pre", typeString, "smollm")
	h.key("tokenizer.ggml.bos_token_id", typeUint32, c.BOS)
	h.key("tokenizer.ggml.eos_token_id", typeUint32, c.EOS)
	h.key("tokenizer.ggml.token_type", typeArray, typeInt32, uint64(len(types)), types)
	h.texts("tokenizer.ggml.tokens", tokens)
	h.texts("tokenizer.ggml.merges", tokenizer.Model.Merges)
	return h
}

func readJSON[T any](t *testing.T, path string) (value T) {
	data, err := os.ReadFile(path)
	peer.Must(t, err)
	peer.Must(t, json.Unmarshal(data, &value))
	return value
}
