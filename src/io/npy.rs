//! Reading one array in NumPy's `.npy` format.

use std::io::{BufRead, BufReader, Read};

use half::f16;
use npyz::{DType, NpyHeader, Order};

use super::fault::Fault;
use crate::Element;

const MAX_HEADER: u64 = 512;
const MAX_CONFIG: u64 = 1 << 20;

/// An array whose header has been read.
pub struct Array<'a> {
    name: &'static str,
    kind: String,
    pub shape: Vec<usize>,
    order: Order,
    data: Box<dyn Read + 'a>,
}

impl<'a> Array<'a> {
    /// Reads the header. Errors call the array `name`.
    pub fn open(source: impl Read + 'a, name: &'static str) -> Result<Self, Fault> {
        let (mut data, mut line) = (BufReader::new(source), Vec::new());
        data.by_ref().take(MAX_HEADER).read_until(b'\n', &mut line).map_err(damaged(name))?;
        // The time to parse a header doubles with each level of brackets.
        if line.iter().filter(|byte| b"([{".contains(byte)).count() > 4 {
            return Err(Fault::new(format!("`{name}` is not a plain array")));
        }
        let header = NpyHeader::from_reader(&line[..]).map_err(damaged(name))?;
        let DType::Plain(kind) = header.dtype() else {
            return Err(Fault::new(format!("`{name}` is not a plain array")));
        };
        let shape =
            header.shape().iter().map(|&side| side.try_into().unwrap_or(usize::MAX)).collect();
        Ok(Self {
            name,
            kind: kind.to_string(),
            shape,
            order: header.order(),
            data: Box::new(data),
        })
    }

    pub fn fill(self, element: Element, shape: &[usize], words: &mut [u32]) -> Result<(), Fault> {
        let name = self.name;
        if self.order != Order::C {
            return Err(Fault::new(format!("`{name}` is not a plain array in C order")));
        }
        if self.shape != shape {
            return Err(Fault::new(format!(
                "`{name}` has the shape {:?}, not {shape:?}",
                self.shape
            )));
        }
        match (element, self.kind.as_str()) {
            (Element::F32, "<f4")
            | (Element::F64, "<f8")
            | (Element::U32 | Element::I32, "<u4" | "<i4") => self.read_all(words),
            (Element::F32, "<f2") => self.widen(words, |half: f16| half.to_f32().to_bits()),
            (Element::Bool, "|b1") => self.widen(words, |byte: u8| (byte != 0).into()),
            (_, kind) => Err(Fault::new(format!("`{name}` holds {kind}, not {element:?}"))),
        }
    }

    /// The header alone, for one of the `len` rows along its first axis, and that row's size in bytes.
    pub fn of_one_row(mut self, len: usize) -> Result<(Array<'static>, u64), Fault> {
        if self.shape.first() != Some(&len) {
            return Err(Fault::new(format!(
                "`{}` has the shape {:?}, for {len} tracks",
                self.name, self.shape
            )));
        }
        self.shape[0] = 1;
        let number = self.kind.get(2..).and_then(|size| size.parse().ok()).unwrap_or(0);
        let bytes =
            self.shape.iter().fold(number, |bytes: u64, &side| bytes.saturating_mul(side as u64));
        let Self { name, kind, shape, order, .. } = self;
        Ok((Array { name, kind, shape, order, data: Box::new(std::io::empty()) }, bytes))
    }

    pub fn with_data(self, data: impl Read + 'a) -> Self {
        Self { data: Box::new(data), ..self }
    }

    fn widen<T: bytemuck::Pod>(
        self,
        words: &mut [u32],
        word: impl Fn(T) -> u32,
    ) -> Result<(), Fault> {
        words.copy_from_slice(&self.converted(words.len(), word)?);
        Ok(())
    }

    /// The numbers of an array with two axes, row by row. It lies in a file of `file_size` bytes.
    pub fn matrix(self, file_size: usize) -> Result<Vec<f64>, Fault> {
        let (name, order) = (self.name, self.order);
        let (rows, columns) = match self.shape[..] {
            [rows, columns] if rows.saturating_mul(columns) <= file_size / 4 => (rows, columns),
            _ => return Err(Fault::new(format!("`{name}` is shorter than its shape"))),
        };
        let count = rows * columns;
        let values = match self.kind.as_str() {
            "<f8" => self.converted(count, |value: f64| value),
            "<f4" => self.converted(count, |value: f32| value.into()),
            "<i8" => self.converted(count, |value: i64| value as f64),
            "<i4" => self.converted(count, |value: i32| value.into()),
            kind => Err(Fault::new(format!("`{name}` holds {kind}, not float32 or float64"))),
        }?;
        // NumPy saves a transposed array column by column.
        let transposed = |index: usize| values[index % columns * rows + index / columns];
        Ok(if order == Order::C { values } else { (0..count).map(transposed).collect() })
    }

    fn converted<T: bytemuck::Pod, U>(
        self,
        count: usize,
        convert: impl Fn(T) -> U,
    ) -> Result<Vec<U>, Fault> {
        let mut values = vec![T::zeroed(); count];
        self.read_all(&mut values)?;
        Ok(values.into_iter().map(convert).collect())
    }

    pub fn text(self) -> Result<String, Fault> {
        let wrong = Fault::new(format!("`{}` is not a short text", self.name));
        let length = self.kind.strip_prefix("<U").and_then(|length| length.parse().ok());
        let Some(length) = length.filter(|&length: &u64| length <= MAX_CONFIG) else {
            return Err(wrong);
        };
        let mut letters = vec![0; length as usize];
        self.read_all(&mut letters)?;
        letters.into_iter().map(char::from_u32).collect::<Option<_>>().ok_or(wrong)
    }

    fn read_all<T: bytemuck::Pod>(mut self, values: &mut [T]) -> Result<(), Fault> {
        self.data.read_exact(bytemuck::cast_slice_mut(values)).map_err(damaged(self.name))?;
        // The checksum is tested on reaching the end.
        match self.data.read(&mut [0]).map_err(damaged(self.name))? {
            0 => Ok(()),
            _ => Err(Fault::new(format!("`{}` is longer than its shape", self.name))),
        }
    }
}

pub fn damaged(name: &str) -> impl Fn(std::io::Error) -> Fault {
    move |error| Fault::new(format!("`{name}` is damaged ({error})"))
}
