//! A lavapipe device with each feature on, and one command buffer that is open until `finish`.
//!
//! The driver is opened directly, not through the Vulkan loader, so that results never depend on which
//! other drivers and layers a machine has. `UMBER_TEST_LAVAPIPE` names another build of it.

use std::cell::RefCell;
use std::ffi::CStr;
use std::path::PathBuf;
use std::sync::LazyLock;

use ash::prelude::VkResult;
use ash::{ext, khr, vk};

use crate::tools::{HOW_TO_INSTALL, locate};

const EXTENSIONS: [&CStr; 13] = [
    khr::acceleration_structure::NAME,
    khr::deferred_host_operations::NAME,
    khr::ray_query::NAME,
    khr::ray_tracing_pipeline::NAME,
    khr::shader_clock::NAME,
    khr::shader_maximal_reconvergence::NAME,
    c"VK_KHR_compute_shader_derivatives",
    ext::mesh_shader::NAME,
    ext::mutable_descriptor_type::NAME,
    ext::shader_atomic_float::NAME,
    ext::shader_demote_to_helper_invocation::NAME,
    ext::shader_stencil_export::NAME,
    ext::shader_viewport_index_layer::NAME,
];

static DRIVER: LazyLock<ash::Entry> = LazyLock::new(|| {
    let path = std::env::var_os("UMBER_TEST_LAVAPIPE").map_or_else(
        || locate("test-tools/lib", "libvulkan_lvp.so"),
        PathBuf::from,
    );
    // The library is never unloaded, and each Vulkan driver exports this function with this type.
    unsafe {
        let library = libloading::Library::new(path)
            .unwrap_or_else(|error| panic!("cannot open lavapipe ({error}): {HOW_TO_INSTALL}"));
        let library = Box::leak(Box::new(library));
        let get_instance_proc_addr = *library
            .get(b"vk_icdGetInstanceProcAddr")
            .expect("a Vulkan driver");
        ash::Entry::from_static_fn(ash::StaticFn {
            get_instance_proc_addr,
        })
    }
});

type Allocator<'a> = Option<&'a vk::AllocationCallbacks<'a>>;
type Cleanup = Box<dyn FnOnce(&Gpu)>;

pub(super) struct Gpu {
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    pub commands: vk::CommandBuffer,
    cleanups: RefCell<Vec<Cleanup>>,
}

impl Gpu {
    pub fn new() -> Self {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = unsafe { DRIVER.create_instance(&info, None) }.expect("a Vulkan instance");
        let physical =
            unsafe { instance.enumerate_physical_devices() }.expect("lavapipe's device")[0];
        let device = create_device(&instance, physical);
        let commands = vk::CommandBuffer::null();
        let mut gpu = Self {
            instance,
            physical,
            device,
            commands,
            cleanups: RefCell::default(),
        };

        let info = vk::CommandPoolCreateInfo::default();
        let pool = gpu.create(
            &info,
            ash::Device::create_command_pool,
            ash::Device::destroy_command_pool,
        );
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool)
            .command_buffer_count(1);
        unsafe {
            gpu.commands = gpu
                .device
                .allocate_command_buffers(&info)
                .expect("a command buffer")[0];
            gpu.device
                .begin_command_buffer(gpu.commands, &Default::default())
                .expect("recording");
        }
        gpu
    }

    /// Creates an object that lives as long as the device.
    pub fn create<Info, Handle: Copy + 'static>(
        &self,
        info: &Info,
        create: unsafe fn(&ash::Device, &Info, Allocator) -> VkResult<Handle>,
        destroy: unsafe fn(&ash::Device, Handle, Allocator),
    ) -> Handle {
        let handle = unsafe { create(&self.device, info, None) };
        let kind = std::any::type_name::<Handle>();
        let handle = handle.unwrap_or_else(|error| panic!("cannot create a {kind}: {error}"));
        self.on_drop(move |gpu| unsafe { destroy(&gpu.device, handle, None) });
        handle
    }

    pub fn on_drop(&self, cleanup: impl FnOnce(&Self) + 'static) {
        self.cleanups.borrow_mut().push(Box::new(cleanup));
    }

    pub fn barrier(&self) {
        let (access, stages) = (
            vk::AccessFlags2::MEMORY_WRITE,
            vk::PipelineStageFlags2::ALL_COMMANDS,
        );
        let barrier = [vk::MemoryBarrier2::default()
            .src_stage_mask(stages)
            .src_access_mask(access)
            .dst_stage_mask(stages | vk::PipelineStageFlags2::HOST)
            .dst_access_mask(access | vk::AccessFlags2::MEMORY_READ)];
        let dependency = vk::DependencyInfo::default().memory_barriers(&barrier);
        unsafe {
            self.device
                .cmd_pipeline_barrier2(self.commands, &dependency)
        };
    }

    /// Runs the recorded commands, and waits for them.
    pub fn finish(&self) {
        let commands = [self.commands];
        let submit = vk::SubmitInfo::default().command_buffers(&commands);
        unsafe {
            let queue = self.device.get_device_queue(0, 0);
            self.device
                .end_command_buffer(self.commands)
                .expect("a whole command buffer");
            self.device
                .queue_submit(queue, &[submit], vk::Fence::null())
                .expect("a submission");
            self.device.queue_wait_idle(queue).expect("an idle queue");
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        for cleanup in self.cleanups.take().into_iter().rev() {
            cleanup(self);
        }
        unsafe {
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

fn create_device(instance: &ash::Instance, physical: vk::PhysicalDevice) -> ash::Device {
    let offered =
        unsafe { instance.enumerate_device_extension_properties(physical) }.expect("extensions");
    for wanted in EXTENSIONS {
        let found = offered
            .iter()
            .any(|offer| offer.extension_name_as_c_str() == Ok(wanted));
        assert!(
            found,
            "this lavapipe lacks {wanted:?}. It must be Mesa 25 or later: {HOW_TO_INSTALL}"
        );
    }

    let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
    let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
    let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
    let mut structures = vk::PhysicalDeviceAccelerationStructureFeaturesKHR::default();
    let mut queries = vk::PhysicalDeviceRayQueryFeaturesKHR::default();
    let mut rays = vk::PhysicalDeviceRayTracingPipelineFeaturesKHR::default();
    let mut clock = vk::PhysicalDeviceShaderClockFeaturesKHR::default();
    let mut reconvergence = vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR::default();
    let mut derivatives = vk::PhysicalDeviceComputeShaderDerivativesFeaturesNV::default();
    let mut mesh = vk::PhysicalDeviceMeshShaderFeaturesEXT::default();
    let mut mutable = vk::PhysicalDeviceMutableDescriptorTypeFeaturesEXT::default();
    let mut atomics = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default();
    let mut features = vk::PhysicalDeviceFeatures2::default()
        .push_next(&mut v11)
        .push_next(&mut v12)
        .push_next(&mut v13)
        .push_next(&mut structures)
        .push_next(&mut queries)
        .push_next(&mut rays)
        .push_next(&mut clock)
        .push_next(&mut reconvergence)
        .push_next(&mut derivatives)
        .push_next(&mut mesh)
        .push_next(&mut mutable)
        .push_next(&mut atomics);
    unsafe { instance.get_physical_device_features2(physical, &mut features) };

    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let extensions = EXTENSIONS.map(CStr::as_ptr);
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .push_next(&mut features);
    unsafe { instance.create_device(physical, &info, None) }.expect("a Vulkan device")
}
