//! Images between files and the machine, which stores each channel as the shader's own scalar.
//!
//! A PNG's numbers are taken and written as they are, with no change of colour space. In a PNG,
//! layers, faces and slices lie one below the other.

use std::io::Cursor;
use std::path::Path;

use umber_types::{Dimension, Image, ImageFormat, Scalar};
use umber_vm::Extent;

use super::values::{MOST_BYTES, append, scalars};

pub fn is_png(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
}

/// An image as the shader declares it.
#[derive(Clone, Copy)]
pub struct Declared {
    pub image: Image,
    pub format: Option<ImageFormat>,
}

impl Declared {
    fn channels(self) -> u32 {
        match self.format.filter(|&format| format != ImageFormat::Unknown) {
            Some(format) => format
                .name()
                .trim_end_matches("snorm")
                .matches(['r', 'g', 'b', 'a'])
                .count() as u32,
            None => self.image.lanes.into(),
        }
    }

    /// Images of one shape can share their memory.
    pub fn shape(self) -> (Scalar, u32, Dimension, bool) {
        (
            self.image.scalar,
            self.channels(),
            self.image.dimension,
            self.image.arrayed,
        )
    }

    pub fn texel_bytes(self) -> u64 {
        (self.channels() * self.image.scalar.stored_bytes()).into()
    }

    /// One level. The number after the image's own axes counts its layers, six to a cube.
    pub fn extent(self, numbers: &[u32]) -> Result<Extent, String> {
        let is_cube = self.image.dimension == Dimension::Cube;
        let axes = if is_cube { 2 } else { self.image.axes().into() };
        let at = |axis: usize| numbers.get(axis).copied();
        let layers = at(axes).unwrap_or(if is_cube { 6 } else { 1 });
        let size = [0, 1, 2].map(|axis| at(axis).filter(|_| axis < axes).unwrap_or(1));
        let bytes = numbers.iter().fold(self.texel_bytes(), |all, &count| {
            all.saturating_mul(count.into())
        });
        if is_cube && (layers % 6 != 0 || size[0] != size[1]) {
            Err("a cube needs six square faces".into())
        } else if numbers
            .iter()
            .skip(axes + usize::from(self.image.arrayed || is_cube))
            .any(|&count| count > 1)
        {
            Err("its type has fewer dimensions than that size".into())
        } else if bytes > MOST_BYTES {
            Err(format!("that size takes more than {MOST_BYTES} bytes"))
        } else {
            Ok(Extent {
                size,
                layers,
                levels: 1,
                channels: self.channels(),
            })
        }
    }

    /// The bytes of its largest level.
    pub fn level_bytes(self, extent: Extent) -> u64 {
        extent.position(1, 0, [0; 3]) * self.texel_bytes()
    }

    /// Floats run from 0 to 1, and integers are the file's own.
    pub fn decode(self, file: &[u8], size: &[u32]) -> Result<(Extent, Vec<u8>), String> {
        let unreadable = |error| format!("the PNG can't be read: {error}");
        let mut decoder = png::Decoder::new(Cursor::new(file));
        decoder.set_transformations(png::Transformations::EXPAND);
        let mut reader = decoder.read_info().map_err(unreadable)?;
        let (width, height) = reader.info().size();
        let extent = match size {
            [] if self.image.dimension == Dimension::Cube => {
                self.extent(&[width, width, height / width])
            }
            [] => self.extent(&[width, height]),
            size => self.extent(size),
        }?;
        if extent.size[0] != width
            || extent.position(1, 0, [0; 3]) != u64::from(width) * u64::from(height)
        {
            return Err(format!(
                "the PNG has {width}x{height} pixels, which don't make up that shape"
            ));
        }
        let mut data = vec![0; reader.output_buffer_size().ok_or("the PNG is too large")?];
        let frame = reader.next_frame(&mut data).map_err(unreadable)?;
        let depth = frame.bit_depth as usize / 8;
        let (most, scalar) = (f64::from((1u32 << (8 * depth)) - 1), self.image.scalar);
        let mut bytes = Vec::with_capacity(self.level_bytes(extent) as usize);
        for pixel in data[..frame.buffer_size()].chunks_exact(frame.color_type.samples() * depth) {
            let sample = |index: usize| {
                pixel[index * depth..][..depth]
                    .iter()
                    .fold(0.0, |all, &byte| all * 256.0 + f64::from(byte))
            };
            let rgba = match frame.color_type.samples() {
                1 => [sample(0), sample(0), sample(0), most],
                2 => [0, 0, 0, 1].map(sample),
                3 => [sample(0), sample(1), sample(2), most],
                _ => [0, 1, 2, 3].map(sample),
            };
            for &number in &rgba[..extent.channels as usize] {
                append(
                    &mut bytes,
                    scalar,
                    scalar.encode(if scalar.is_float() {
                        number / most
                    } else {
                        number
                    }),
                );
            }
        }
        Ok((extent, bytes))
    }

    /// Gives a sampled texture all its smaller levels. A texel is the mean of those that it covers.
    pub fn add_levels(self, extent: &mut Extent, bytes: &mut Vec<u8>) {
        let Image {
            scalar,
            storage,
            multisampled,
            dimension,
            ..
        } = self.image;
        if storage || multisampled || matches!(dimension, Dimension::Buffer | Dimension::Subpass) {
            return;
        }
        extent.levels = extent.size.into_iter().fold(1, u32::max).ilog2() + 1;
        for level in 1..extent.levels {
            let (above, size) = (extent.size_at(level - 1), extent.size_at(level));
            for layer in 0..extent.layers {
                for at in places([0; 3], size) {
                    let scaled = |axis: usize, step: u32| {
                        (u64::from(at[axis] + step) * u64::from(above[axis])
                            / u64::from(size[axis])) as u32
                    };
                    let [start, end] = [0, 1].map(|step| [0, 1, 2].map(|axis| scaled(axis, step)));
                    let (mut sums, mut count) = ([0.0; 4], 0.0);
                    for covered in places(start, end) {
                        let offset =
                            extent.position(level - 1, layer, covered) * self.texel_bytes();
                        let texel = &bytes[offset as usize..][..self.texel_bytes() as usize];
                        sums.iter_mut()
                            .zip(scalars(texel, scalar))
                            .for_each(|(sum, bits)| *sum += scalar.to_f64(bits));
                        count += 1.0;
                    }
                    for sum in &sums[..extent.channels as usize] {
                        append(bytes, scalar, scalar.encode(sum / count));
                    }
                }
            }
        }
    }

    /// The largest level as a PNG. One channel is grey.
    pub fn encode(self, extent: Extent, bytes: &[u8]) -> Result<Vec<u8>, String> {
        let scalar: Scalar = self.image.scalar;
        let scale = if scalar.is_float() { 1.0 } else { 255.0 };
        let pixel = |texel: &[u8]| {
            let mut rgba = [0, 0, 0, u8::MAX];
            for (channel, bits) in rgba.iter_mut().zip(scalars(texel, scalar)) {
                *channel = byte_of((scalar.to_f64(bits) / scale) as f32);
            }
            if extent.channels == 1 {
                [rgba[0], rgba[0], rgba[0], u8::MAX]
            } else {
                rgba
            }
        };
        let pixels: Vec<u8> = bytes
            .chunks_exact(self.texel_bytes() as usize)
            .flat_map(pixel)
            .collect();
        png_of(
            [
                extent.size[0],
                extent.size[1] * extent.size[2] * extent.layers,
            ],
            &pixels,
        )
    }
}

/// Each place in a box, x fastest.
fn places(start: [u32; 3], end: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    let rows = (start[2]..end[2]).flat_map(move |z| (start[1]..end[1]).map(move |y| (y, z)));
    rows.flat_map(move |(y, z)| (start[0]..end[0]).map(move |x| [x, y, z]))
}

/// As a GPU converts to 8 bits: it clamps, and a NaN is zero.
pub fn byte_of(channel: f32) -> u8 {
    (channel * 255.0).round() as u8
}

pub fn png_of([width, height]: [u32; 2], rgba: &[u8]) -> Result<Vec<u8>, String> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(rgba)?;
        writer.finish()
    });
    written
        .map(|()| file)
        .map_err(|error| format!("the PNG can't be made: {error}"))
}
