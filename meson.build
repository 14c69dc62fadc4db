project('labctl', 'c',
  version: '0.2.0',
  license: 'GPL-2.0-or-later',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
fs = import('fs')
bin_dir = get_option('prefix') / get_option('bindir')
data_dir = get_option('prefix') / get_option('datadir') / 'labctl'
agent_dir = get_option('prefix') / get_option('libexecdir') / 'labctl'
warnings = ['-Wno-unused-parameter', '-Wshadow', '-Wmissing-prototypes', '-Wformat=2', '-Wvla']

add_project_arguments(warnings,
  '-D_GNU_SOURCE',
  '-DLAB_VERSION="@0@"'.format(meson.project_version()),
  '-DLAB_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
  '-DLAB_BUILD_DIR="@0@"'.format(meson.project_build_root()),
  '-DLAB_DATA_DIR="@0@"'.format(data_dir),
  '-DLAB_AGENT_DIR="@0@"'.format(agent_dir),
  language: 'c',
)
includes = include_directories('include')

# RHEL's compiler and C library take for granted instructions that the usual emulated CPU lacks.
macros = run_command('sh', '-c', 'gcc -dM -E -x c /dev/null', check: false).stdout()
host_cpu = macros.contains('__SSE4_2__') ? '"Nehalem"' : 'NULL'
host_cpu = macros.contains('__AVX2__') ? '"max"' : host_cpu
add_project_arguments('-DLAB_HOST_CPU=' + host_cpu, language: 'c')

# The toolchain of each guest architecture. Naming arch.c makes meson ask again when it changes.
triplets = {}
arches = run_command('tools/arches', files('src/core/model/arch.c'), check: true)
foreach row : arches.stdout().strip().split('\n')
  triplets += {row.split()[0]: row.split()[2]}
endforeach

# The folder of each module, from the lowest layer up.
folders = {}
foreach row : fs.read('src/layers').split('\n')
  words = row.startswith('#') ? [] : row.split()
  layer = ''
  foreach word : words
    if layer == ''
      layer = word
    else
      folders += {word: word == layer ? 'src' / layer : 'src' / layer / word}
    endif
  endforeach
endforeach

# Each folder sets `sources`, `uses` (other modules) and `libraries`. A program's may also set
# its `place`, and whether it is `possible`: libvirt and libguestfs each have a program of their own,
# so that no other pays for loading them, and the rest builds where they are missing.
modules = {}
programs = {}
foreach module, folder : folders
  sources = []
  uses = []
  libraries = []
  place = bin_dir
  possible = true
  subdir(folder)
  foreach name : uses
    libraries += modules[name]
  endforeach
  if folder.startswith('src/programs/')
    if possible
      programs += {module: executable(module, sources, dependencies: libraries,
        install: true, install_dir: place)}
    else
      # With the library's header alone, CI can still compile and lint it.
      static_library(module + '-lint', sources, dependencies: libraries, build_by_default: false)
    endif
    summary(module, possible, bool_yn: true, section: 'Programs')
  elif sources.length() > 0
    archive = static_library('lab' + module, sources, include_directories: includes,
      dependencies: libraries)
    modules += {module: declare_dependency(
      link_with: archive, include_directories: includes, dependencies: libraries)}
  endif
endforeach
# Everything but the tests.
everything = agents + [plugin]
foreach name, program : programs
  everything += program
endforeach
alias_target('programs', everything)
summary('agents',
  '@0@ of @1@ (each needs a compiler that links static programs)'.format(agents.length(), triplets.keys().length()),
  section: 'Programs')

foreach folder : ['images', 'kernels', 'lab', 'scenarios', 'schemas']
  install_subdir(folder, install_dir: data_dir, exclude_directories: ['systemd'])
endforeach
doc_dir = get_option('datadir') / 'doc/labctl'
install_data('README.md', 'lab/lab.conf', install_dir: doc_dir)
install_subdir('docs', install_dir: doc_dir)
install_data('completion/labctl.bash', rename: 'labctl',
  install_dir: get_option('datadir') / 'bash-completion/completions')
install_data('completion/labctl.zsh', rename: '_labctl',
  install_dir: get_option('datadir') / 'zsh/site-functions')
subdir('man')

# The units say /usr/bin/labd, so that they can also be used as they stand.
foreach scope, unit : {'system': 'labd.service', 'user': 'user/labd.service'}
  placed = configure_file(input: 'lab/systemd' / unit, output: scope + '.service', capture: true,
    command: ['sed', 's|/usr/bin/labd|@0@|'.format(bin_dir / 'labd'), '@INPUT@'])
  install_data(placed, rename: 'labd.service', install_dir: 'lib/systemd' / scope)
endforeach
install_data('lab/systemd/labd.sysusers', rename: 'labd.conf', install_dir: 'lib/sysusers.d')

# Each folder lists the names of its test programs in `tests`.
foreach module, under_test : modules
  if not get_option('tests') or not fs.exists('tests/unit' / module / 'meson.build')
    continue
  endif
  helpers = []
  subdir('tests/unit' / module)
  foreach name : tests
    program = executable('test-@0@-@1@'.format(module, name),
      'tests/unit' / module / name + '.c', helpers,
      include_directories: include_directories(folders[module]),
      dependencies: under_test, build_by_default: false)
    test(name, program, suite: module, protocol: 'tap', timeout: 300)
  endforeach
endforeach
