//! The same input gives the same bytes, whatever the run, the folder or the thread.

use std::fs;

use umber::{Compiler, Job, OutputKind, Target};

use crate::{Folder, UMBER, repository, succeeded};

const SHADERS: [(&str, &str); 3] = [
    ("fuzz/seeds/hlsl/language.hlsl", "-Tcs_6_6"),
    ("fuzz/seeds/hlsl/rays.hlsl", "-Tlib_6_5"),
    ("fuzz/seeds/glsl/pixel.glsl", "--stage=frag"),
];

#[test]
fn no_folder_shows_in_any_output() {
    let outputs = |folder: Folder| {
        folder.write("a.hlsl", "#include \"sub/b.h\"");
        folder.write(
            "sub/b.h",
            fs::read(repository().join(SHADERS[0].0)).unwrap(),
        );
        [
            "-spirv -fspv-target-env=vulkan1.3 -Zi",
            "-spirv -fspv-target-env=vulkan1.3 -fspv-debug=vulkan-with-source",
            "-Zi -Qembed_debug",
        ]
        .map(|options| {
            folder.run(
                UMBER,
                &format!("dxc {options} -T cs_6_6 a.hlsl -Fo a.bin -MF a.d"),
            );
            ["a.bin", "a.d"].map(|name| fs::read(folder.path(name)).unwrap())
        })
    };
    assert!(outputs(Folder::with(&[])) == outputs(Folder::with(&[])));
}

#[test]
fn threads_that_share_a_compiler_give_what_a_single_run_does() {
    let job = |((file, option), target)| {
        let job = Job::builder(repository().join(file))
            .dxc_args([option])
            .target(target);
        let job = if target == Target::Spirv {
            job.environment("vulkan1.3")
        } else {
            job
        };
        job.finish().unwrap().with_output(OutputKind::Reflection)
    };
    let all = [Target::Spirv, Target::Dxil]
        .into_iter()
        .flat_map(|target| SHADERS.map(|it| (it, target)));
    let jobs: Vec<_> = all.map(job).collect();
    let bytes = |report| {
        Vec::from_iter(
            succeeded(report)
                .outputs()
                .iter()
                .map(|it| it.bytes().to_vec()),
        )
    };
    let alone: Vec<_> = jobs.iter().map(|job| bytes(job.run(false))).collect();
    let compiler = Compiler::new().with_unchanging_files();
    std::thread::scope(|threads| {
        for start in 0..3 {
            let (jobs, alone, compiler) = (&jobs, &alone, &compiler);
            threads.spawn(move || {
                for index in (0..jobs.len()).map(|step| (start + step) % jobs.len()) {
                    assert!(
                        bytes(compiler.run(&jobs[index])) == alone[index],
                        "job {index}"
                    );
                }
            });
        }
    });
}
