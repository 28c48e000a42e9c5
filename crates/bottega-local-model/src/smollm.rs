//! `SmolLM2`, for where a hub or its mirror offers no GGUF files: its makers' weights, converted
//! here.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use half::bf16;
use serde::Deserialize;

use crate::download::{download, partial};
use crate::gguf::{self, Field, Tensor};
use crate::weights::hub_url;
use crate::{Error, Options, progress};

pub(crate) const REPOSITORY: &str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";
/// Pinned, because the shape of the model below is that of these very files.
const SOURCES: [(&str, &str); 2] = [
    ("tokenizer.json", "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"),
    ("model.safetensors", "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8"),
];
const HEAD_WIDTH: u32 = 64;

/// llama.cpp's name for each part of a tensor's name.
const NAMES: [(&str, &str); 12] = [
    ("model.embed_tokens", "token_embd"),
    ("model.norm", "output_norm"),
    ("model.layers", "blk"),
    ("input_layernorm", "attn_norm"),
    ("post_attention_layernorm", "ffn_norm"),
    ("self_attn.q_proj", "attn_q"),
    ("self_attn.k_proj", "attn_k"),
    ("self_attn.v_proj", "attn_v"),
    ("self_attn.o_proj", "attn_output"),
    ("mlp.gate_proj", "ffn_gate"),
    ("mlp.up_proj", "ffn_up"),
    ("mlp.down_proj", "ffn_down"),
];

#[derive(Deserialize)]
struct Tokenizer {
    added_tokens: Vec<AddedToken>,
    model: Vocabulary,
}

#[derive(Deserialize)]
struct AddedToken {
    id: usize,
}

#[derive(Deserialize)]
struct Vocabulary {
    vocab: HashMap<String, usize>,
    merges: Vec<String>,
}

/// An entry of a safetensors header. The one for metadata has neither field.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Stored {
    shape: Vec<usize>,
    data_offsets: [u64; 2],
}

pub(crate) async fn fetch(options: &Options, path: &Path) -> Result<(), Error> {
    let [tokenizer, weights] = SOURCES.map(|(file, _)| path.with_file_name(file));
    for (file, sha256) in SOURCES {
        download(&hub_url(options, REPOSITORY, file), &path.with_file_name(file), Some(sha256))
            .await?;
    }
    let path = path.to_owned();
    let converting = tokio::task::spawn_blocking(move || {
        convert(&tokenizer, &weights, &partial(&path))?;
        fs::rename(partial(&path), path)?;
        [tokenizer, weights].iter().try_for_each(fs::remove_file)
    });
    Ok(converting.await.map_err(io::Error::from)??)
}

fn convert(tokenizer: &Path, weights: &Path, output: &Path) -> io::Result<()> {
    let tokenizer: Tokenizer = serde_json::from_slice(&fs::read(tokenizer)?)?;
    let mut weights = File::open(weights)?;
    let mut length = [0; 8];
    weights.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    let mut stored: BTreeMap<String, Stored> =
        serde_json::from_reader(io::BufReader::new((&weights).take(length)))?;
    stored.retain(|_, entry| !entry.shape.is_empty());
    let describe = |(name, entry): (&String, &Stored)| Tensor {
        name: NAMES.iter().fold(name.clone(), |name, (theirs, ours)| name.replace(theirs, ours)),
        shape: entry.shape.clone(),
    };
    let tensors: Vec<_> = stored.iter().map(describe).collect();

    let mut output = File::create(output)?;
    output.write_all(&gguf::header(&fields(&tokenizer), &tensors))?;
    let bar = progress::bar("Converting the model", weights.metadata()?.len());
    for (tensor, entry) in tensors.iter().zip(stored.values()) {
        let mut bytes = vec![0; 2 * entry.shape.iter().product::<usize>()];
        weights.read_exact_at(&mut bytes, 8 + length + entry.data_offsets[0])?;
        let mut values: Vec<_> =
            bytes.as_chunks().0.iter().map(|pair| bf16::from_le_bytes(*pair).to_f32()).collect();
        if tensor.name.contains("attn_q") || tensor.name.contains("attn_k") {
            values = interleave_halves(&values, entry.shape[1], HEAD_WIDTH as usize);
        }
        tensor.write(&values, &mut output)?;
        bar.inc(bytes.len() as u64);
    }
    output.sync_all()
}

/// Rotary embedding pairs row `i` of a head with row `i + half` in the source, and neighbours in
/// llama.cpp.
fn interleave_halves(values: &[f32], row: usize, head_rows: usize) -> Vec<f32> {
    let mut interleaved = Vec::with_capacity(values.len());
    for head in values.chunks(row * head_rows) {
        let (first, second) = head.split_at(head.len() / 2);
        for (first, second) in first.chunks(row).zip(second.chunks(row)) {
            interleaved.extend(first.iter().chain(second));
        }
    }
    interleaved
}

fn fields(tokenizer: &Tokenizer) -> Vec<(&'static str, Field<'_>)> {
    const NORMAL: i32 = 1;
    const CONTROL: i32 = 3;
    let tokens: BTreeMap<_, _> =
        tokenizer.model.vocab.iter().map(|(token, id)| (*id, token.as_str())).collect();
    let kind = |id: &usize| {
        if tokenizer.added_tokens.iter().any(|added| added.id == *id) { CONTROL } else { NORMAL }
    };
    vec![
        ("general.architecture", Field::Text("llama")),
        ("llama.block_count", Field::Count(24)),
        ("llama.context_length", Field::Count(8192)),
        ("llama.embedding_length", Field::Count(32 * HEAD_WIDTH)),
        ("llama.feed_forward_length", Field::Count(8192)),
        ("llama.attention.head_count", Field::Count(32)),
        ("llama.attention.layer_norm_rms_epsilon", Field::Real(1e-5)),
        ("llama.rope.dimension_count", Field::Count(HEAD_WIDTH)),
        ("llama.rope.freq_base", Field::Real(130_000.0)),
        ("tokenizer.ggml.model", Field::Text("gpt2")),
        ("tokenizer.ggml.pre", Field::Text("smollm")),
        ("tokenizer.ggml.token_type", Field::Integers(tokens.keys().map(kind).collect())),
        ("tokenizer.ggml.tokens", Field::Texts(tokens.into_values().collect())),
        (
            "tokenizer.ggml.merges",
            Field::Texts(tokenizer.model.merges.iter().map(String::as_str).collect()),
        ),
        ("tokenizer.ggml.bos_token_id", Field::Count(1)),
        ("tokenizer.ggml.eos_token_id", Field::Count(2)),
        ("tokenizer.ggml.add_bos_token", Field::Flag(false)),
        // The model's own template leaves tools out.
        ("tokenizer.chat_template", Field::Text(include_str!("smollm.jinja"))),
    ]
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_halves_of_each_head_are_interleaved_by_row() {
        let values: Vec<_> = (0_u8..16).map(f32::from).collect();
        let expected = [0_u8, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15].map(f32::from);
        assert_eq!(super::interleave_halves(&values, 2, 4), expected);
    }
}
