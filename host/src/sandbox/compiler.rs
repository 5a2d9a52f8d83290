//! Compiles a module in a child process: the compiler cannot be interrupted, and a crafted file
//! can make it take any amount of time and memory.

use std::{
    env,
    io::{self, Read, Write},
    num::NonZeroUsize,
    os::unix::process::ExitStatusExt,
    path::PathBuf,
    process::{self, Command, Stdio},
    sync::{Condvar, Mutex},
};

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use wasmtime::{Config, Engine, WasmBacktraceDetails, WasmFeatures};

use super::{
    fault::one_line,
    file::Problem,
    limits::{self, size},
};

/// The hidden command that runs [`child`].
pub const COMMAND: &str = "__compile";
/// Each thread adds to the compiler's memory.
const MOST_THREADS: usize = 4;
/// What the host's own frames may take beneath and above a module's.
const HOST_STACK_BYTES: usize = 1 << 20;

#[derive(clap::Args)]
pub struct Caps {
    seconds: u64,
    mib: u64,
}

pub(super) fn engine() -> wasmtime::Result<Engine> {
    let unwanted = WasmFeatures::MEMORY64 | WasmFeatures::GC | WasmFeatures::THREADS;
    Engine::new(
        Config::new()
            .wasm_features(unwanted, false)
            .wasm_wide_arithmetic(true)
            .wasm_branch_hinting(true)
            .epoch_interruption(true)
            .max_wasm_stack(limits::STACK_BYTES)
            .async_stack_size(limits::STACK_BYTES + HOST_STACK_BYTES)
            .wasm_backtrace_max_frames(NonZeroUsize::new(32))
            .wasm_backtrace_details(WasmBacktraceDetails::Disable)
            // Backtraces need neither, and without them compiled code is smaller and loads faster.
            .native_unwind_info(false)
            .generate_address_map(false),
    )
}

/// A server gives each tenant one, so it takes this many tenants to keep another waiting.
const MOST_AT_ONCE: usize = 3;
static TURNS: (Mutex<usize>, Condvar) = (Mutex::new(0), Condvar::new());

struct Turn;

impl Turn {
    fn wait() -> Self {
        let taken = TURNS.1.wait_while(TURNS.0.lock().unwrap(), |taken| *taken >= MOST_AT_ONCE);
        *taken.unwrap() += 1;
        Self
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *TURNS.0.lock().unwrap() -= 1;
        TURNS.1.notify_one();
    }
}

/// Returns native code for [`engine`]. Blocks.
pub(super) fn compile(wasm: &[u8]) -> Result<Vec<u8>, Problem> {
    let seconds = setting("WASMILL_COMPILE_SECONDS", limits::COMPILE_SECONDS)?;
    let mib = setting("WASMILL_COMPILE_MIB", limits::COMPILE_MIB)?;
    let _turn = Turn::wait();
    let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let run = || {
        let mut child = Command::new(own_program()?)
            .args([COMMAND, &seconds.to_string(), &mib.to_string()])
            .env("RAYON_NUM_THREADS", threads.min(MOST_THREADS).to_string())
            // The cap is on address space, which more arenas would reserve far beyond what is used.
            .env("MALLOC_ARENA_MAX", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        // If the child dies before it has read everything, its status says why.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(wasm));
        child.wait_with_output()
    };
    let output =
        run().map_err(|error| Problem::Compile(format!("no compiler could be run: {error}")))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(Problem::Compile(match output.status.signal().and_then(Signal::from_named_raw) {
        _ if output.status.success() => return Ok(output.stdout),
        Some(Signal::XCPU) => {
            format!("it took more than {seconds} s of CPU time (see WASMILL_COMPILE_SECONDS)")
        }
        _ if complaint.contains("memory allocation") || complaint.contains("out of memory") => {
            format!("it took more than {} of memory (see WASMILL_COMPILE_MIB)", size(mib << 20))
        }
        Some(_) => format!("the compiler ended with {} {}", output.status, one_line(&complaint)),
        None => one_line(&complaint),
    }))
}

/// The child's side of [`compile`]: a module on stdin, native code on stdout.
pub fn child(caps: &Caps) -> ! {
    let Err(error) = compile_here(caps) else { process::exit(0) };
    eprintln!("{}", one_line(&format!("{error:#}")));
    process::exit(1)
}

fn compile_here(caps: &Caps) -> wasmtime::Result<()> {
    #[cfg(target_os = "linux")]
    {
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        lower(Resource::As, caps.mib.saturating_mul(1 << 20))?;
    }
    lower(Resource::Cpu, caps.seconds)?;
    lower(Resource::Core, 0)?;
    let mut wasm = Vec::new();
    io::stdin().read_to_end(&mut wasm)?;
    let code = engine()?.precompile_component(&wasm)?;
    wasmtime::ensure!(
        code.len() as u64 <= limits::COMPILED_BYTES,
        "its native code is larger than the limit of {}",
        size(limits::COMPILED_BYTES)
    );
    let mut stdout = io::stdout().lock();
    Ok(stdout.write_all(&code).and_then(|()| stdout.flush())?)
}

fn lower(resource: Resource, to: u64) -> io::Result<()> {
    let Rlimit { current, maximum } = getrlimit(resource);
    Ok(setrlimit(resource, Rlimit { current: Some(to.min(current.unwrap_or(to))), maximum })?)
}

/// On Linux this very program, even if an upgrade has replaced its file.
fn own_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { env::current_exe() }
}

fn setting(name: &str, default: u64) -> Result<u64, Problem> {
    let Some(text) = env::var_os(name).filter(|text| !text.is_empty()) else { return Ok(default) };
    let number = text.to_str().and_then(|text| text.trim().parse::<u32>().ok());
    number.filter(|&number| number > 0).map(u64::from).ok_or_else(|| {
        Problem::Compile(format!("{name} is {text:?}, but must be a whole number above 0"))
    })
}
