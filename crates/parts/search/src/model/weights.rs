//! Reads tensors from a safetensors file, each when it is asked for.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    path::Path,
    sync::{Mutex, PoisonError},
};

use ndarray::{Array1, Array2};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::{ModelError, Result, WEIGHTS};

/// A model of 24 layers has a header of 50 KiB.
const MAX_HEADER_BYTES: u64 = 1 << 20;
const FLOAT_BYTES: usize = size_of::<f32>();

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tensor {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: [u64; 2],
}

pub(super) struct Weights {
    file: Mutex<File>,
    data_start: u64,
    tensors: BTreeMap<String, Tensor>,
}

fn faulty(cause: impl ToString) -> ModelError {
    ModelError::new(WEIGHTS, cause)
}

impl Weights {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(faulty)?;
        Self::of(file).map_err(|error| faulty(format!("it is damaged, or only a Git LFS pointer ({error})")))
    }

    fn of(mut file: File) -> io::Result<Self> {
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let mut header = Vec::new();
        (&file).take(u64::from_le_bytes(length).min(MAX_HEADER_BYTES)).read_to_end(&mut header)?;
        let tensors: BTreeMap<String, Tensor> = serde_json::from_slice(&header)?;
        let (data_start, file_bytes) = (file.stream_position()?, file.metadata()?.len());
        if tensors.values().flat_map(|tensor| tensor.data_offsets).any(|offset| offset > file_bytes - data_start) {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(Self { file: Mutex::new(file), data_start, tensors })
    }

    /// Training changes every tensor throughout, so their first bytes tell two models apart.
    pub(super) fn fingerprint(&self) -> Result<String> {
        let mut hash = Sha256::new();
        for Tensor { data_offsets: [start, end], .. } in self.tensors.values() {
            hash.update(self.bytes(*start, end.saturating_sub(*start).min(256) as usize)?);
        }
        Ok(hash.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect())
    }

    pub(super) fn vector(&self, name: &str, length: usize) -> Result<Array1<f32>> {
        Ok(self.floats(name, length, 0..1)?.into())
    }

    /// Some rows of a matrix.
    pub(super) fn rows(&self, name: &str, columns: usize, rows: Range<usize>) -> Result<Array2<f32>> {
        Array2::from_shape_vec((rows.len(), columns), self.floats(name, columns, rows)?).map_err(faulty)
    }

    fn floats(&self, name: &str, columns: usize, rows: Range<usize>) -> Result<Vec<f32>> {
        let tensor = self.tensors.get(name).ok_or_else(|| faulty(format!("it has no {name}")))?;
        if tensor.dtype != "F32" {
            return Err(faulty(format!("its weights are {}, and only F32 can be used", tensor.dtype)));
        }
        let ([start, end], row_bytes) = (tensor.data_offsets, columns.saturating_mul(FLOAT_BYTES));
        if tensor.shape.last() != Some(&columns)
            || rows.end.saturating_mul(row_bytes) as u64 > end.saturating_sub(start)
        {
            return Err(faulty(format!("the shape of {name} does not fit the other files")));
        }
        let bytes = self.bytes(start + (rows.start * row_bytes) as u64, rows.len() * row_bytes)?;
        Ok(bytes.as_chunks().0.iter().map(|float| f32::from_le_bytes(*float)).collect())
    }

    fn bytes(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.data_start + offset))
            .and_then(|_| file.read_exact(&mut bytes))
            .map_err(faulty)?;
        Ok(bytes)
    }
}
