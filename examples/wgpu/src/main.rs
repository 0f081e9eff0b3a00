//! Compiles HLSL while it runs, binds the buffer where reflection says, and computes on a Vulkan
//! device: `cargo run -p umber-example-wgpu`.

use std::error::Error;
use std::sync::mpsc;

use wgpu::BufferUsages;
use wgpu::util::{BufferInitDescriptor, DeviceExt, DownloadBuffer};

/// With `on_cpu` the device is one such as lavapipe. The numbers must fill whole workgroups.
fn collatz_steps(numbers: &[u32], on_cpu: bool) -> Result<Vec<u32>, Box<dyn Error>> {
    let job = umber::Job::builder("collatz.hlsl").profile("cs_6_0");
    let job = job.define("THREADS", "4").finish()?;
    let job = job.with_source(include_str!("collatz.hlsl"));
    let report = job.with_reflection().run(false);
    let (spirv, shader) = report
        .module()
        .zip(report.reflection())
        .ok_or(report.messages())?;
    let at = shader.resources[0]
        .binding
        .ok_or("the buffer has no binding")?;
    let [threads, ..] = shader.entry_points[0]
        .threads
        .ok_or("it is no compute shader")?;

    let wanted = wgpu::RequestAdapterOptions {
        force_fallback_adapter: on_cpu,
        ..Default::default()
    };
    let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&wanted))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::util::make_spirv(spirv),
    });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &module,
        entry_point: Some(&shader.entry_points[0].name),
        compilation_options: Default::default(),
        cache: None,
    });
    let buffer = device.create_buffer_init(&BufferInitDescriptor {
        label: None,
        contents: &Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes())),
        usage: BufferUsages::STORAGE | BufferUsages::COPY_SRC,
    });
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(at.set),
        entries: &[wgpu::BindGroupEntry {
            binding: at.binding,
            resource: buffer.as_entire_binding(),
        }],
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(at.set, &group, &[]);
    pass.dispatch_workgroups(numbers.len() as u32 / threads, 1, 1);
    drop(pass);
    queue.submit([encoder.finish()]);

    let (sender, receiver) = mpsc::channel();
    DownloadBuffer::read_buffer(&device, &queue, &buffer.slice(..), move |read| {
        _ = sender.send(read.map(|bytes| bytes.to_vec()));
    });
    device.poll(wgpu::PollType::wait_indefinitely())?;
    let bytes = receiver.recv()??;
    let words = bytes.as_chunks().0.iter();
    Ok(words.map(|&word| u32::from_le_bytes(word)).collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    let numbers = Vec::from_iter(1..=32);
    println!("{:?}", collatz_steps(&numbers, false)?);
    Ok(())
}

#[test]
fn lavapipe_counts_the_steps() {
    let steps = collatz_steps(&[1, 2, 3, 6, 7, 9, 27, 97], true).unwrap();
    assert_eq!(steps, [0, 1, 7, 8, 16, 19, 111, 118]);
}
