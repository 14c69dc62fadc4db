<domain type='qemu' xmlns:qemu='http://libvirt.org/schemas/domain/qemu/1.0'>
  <name>labctl-0123-45-6</name>
  <metadata>
    <labctl:guest xmlns:labctl='urn:labctl:guest:1' owner='0123-45-6'/>
  </metadata>
  <memory unit='MiB'>512</memory>
  <on_poweroff>destroy</on_poweroff>
  <on_reboot>destroy</on_reboot>
  <on_crash>destroy</on_crash>
  <features><acpi/></features>
  <os>
    <type arch='x86_64' machine='q35'>hvm</type>
    <kernel>/a, &lt;b&gt;/kernel</kernel>
    <initrd>/a, &lt;b&gt;/initramfs</initrd>
    <cmdline>console=ttyS0 tsc=reliable no_timer_check reboot=t unknown_nmi_panic console_msg_format=syslog printk.devkmsg=on loglevel=5 log_buf_len=1M sysrq_always_enabled nokaslr oops=panic panic=-1 norandmaps noapictimer noreplace-smp tsc_early_khz=1000000 side=1</cmdline>
  </os>
  <vcpu>1</vcpu>
  <cpu mode='custom' check='none'>
    <topology sockets='1' cores='1' threads='1'/>
  </cpu>
  <devices>
    <controller type='usb' model='none'/>
    <memballoon model='none'/>
    <serial type='pty'/>
    <controller type='virtio-serial' index='0' ports='2'>
      <address type='pci' bus='0' slot='1'/>
    </controller>
    <channel type='unix'>
      <target type='virtio' name='labctl'/>
    </channel>
    <channel type='dev'>
      <source path='/a, &apos;b&apos;/console'/>
      <target type='guestfwd' address='10.0.2.1' port='1'/>
    </channel>
  </devices>
  <qemu:commandline>
    <qemu:arg value='-set'/>
    <qemu:arg value='chardev.charserial0.logfile=/a, &apos;b&apos;/console'/>
    <qemu:arg value='-seed'/>
    <qemu:arg value='7'/>
    <qemu:arg value='-bios'/>
    <qemu:arg value='qboot.rom'/>
    <qemu:arg value='-machine'/>
    <qemu:arg value='q35,sata=off,smbus=off,vmport=off'/>
    <qemu:arg value='-icount'/>
    <qemu:arg value='shift=0,sleep=off'/>
    <qemu:arg value='-rtc'/>
    <qemu:arg value='clock=vm'/>
    <qemu:arg value='-cpu'/>
    <qemu:arg value='qemu64,pdpe1gb=on,rdrand=on,smep=on,smap=on'/>
  </qemu:commandline>
  <qemu:capabilities>
    <qemu:del capability='device.json+hotplug'/>
  </qemu:capabilities>
</domain>
