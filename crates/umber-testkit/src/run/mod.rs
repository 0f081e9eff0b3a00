//! Running shaders. The modules here describe a test as plain data; `vulkan` alone talks to the driver.

mod reflect;
mod resource;
mod test;
mod translate;
mod value;
// Each Vulkan call is unsafe. The module's contract says why they are sound.
#[allow(unsafe_code)]
mod vulkan;
mod work;

pub use ash::vk::{CompareOp, Format, PrimitiveTopology};
pub use half::f16;
pub use resource::{Geometry, Instance, Resource, Sampler, Texel, Texture};
pub use test::{AsDxil, Route, Test};
pub use value::{IntoValues, Value};
pub use work::{Draw, Stage};
