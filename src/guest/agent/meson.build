agent_sources = files(
  'bootlog.c', 'channel.c', 'collect.c', 'command.c', 'counters.c', 'deaths.c', 'devices.c',
  'facts.c', 'inject.c', 'main.c', 'perf.c', 'probes.c', 'root.c', 'sampler.c', 'scratch.c',
  'system.c', 'util.c',
)

agents = []
# The agent is built for the guests, whatever the host is, and so outside of meson's one toolchain.
foreach arch, triplet : triplets
  found = run_command(files('../../../tools/agent-compiler'), arch, triplet, check: false)
  if found.returncode() == 0
    cross_cc = find_program(found.stdout().strip())
    agents += custom_target('labagent-' + arch,
      input: [agent_sources, wire_sources],
      output: 'labagent-' + arch,
      depend_files: files(
        'agent.h', 'perf.h', '../../../include/lab/wire.h', '../../../images/include/labctl.h',
      ),
      command: [
        cross_cc, '-std=gnu11', '-O2', '-static', '-s', '-D_GNU_SOURCE', '-Wall', '-Wextra',
        warnings, get_option('werror') ? ['-Werror'] : [],
        '-I', meson.project_source_root() / 'include',
        '-I', meson.project_source_root() / 'images/include', '-o', '@OUTPUT@', '@INPUT@',
      ],
      build_by_default: true,
      install: true,
      install_dir: agent_dir,
    )
  endif
endforeach

# Never built: it puts the agent's sources in compile_commands.json, for linters and editors.
static_library('agent-lint', agent_sources, build_by_default: false,
  include_directories: [includes, include_directories('../../../images/include')])
