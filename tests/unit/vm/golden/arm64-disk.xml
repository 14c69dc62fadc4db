<domain type='qemu' xmlns:qemu='http://libvirt.org/schemas/domain/qemu/1.0'>
  <name>labctl-0123-45-6</name>
  <metadata>
    <labctl:guest xmlns:labctl='urn:labctl:guest:1' owner='0123-45-6'/>
  </metadata>
  <memory unit='MiB'>1024</memory>
  <on_poweroff>destroy</on_poweroff>
  <on_reboot>destroy</on_reboot>
  <on_crash>destroy</on_crash>
  <os>
    <type arch='aarch64' machine='virt'>hvm</type>
    <kernel>/a, &lt;b&gt;/kernel</kernel>
    <initrd>/a, &lt;b&gt;/initramfs</initrd>
    <cmdline>console=ttyAMA0 console_msg_format=syslog printk.devkmsg=on loglevel=5 log_buf_len=1M sysrq_always_enabled nokaslr oops=panic panic=-1 a=&quot;&lt;/cmdline&gt; &amp;amp;&quot;</cmdline>
  </os>
  <vcpu>2</vcpu>
  <cpu mode='custom' check='none'>
    <topology sockets='1' cores='1' threads='2'/>
    <numa>
      <cell id='0' cpus='0-0' memory='342' unit='MiB'/>
      <cell id='1' cpus='1-1' memory='341' unit='MiB'/>
      <cell id='2' memory='341' unit='MiB'/>
    </numa>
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
    <disk type='file' device='disk'>
      <driver name='qemu' type='qcow2' cache='unsafe' error_policy='stop'/>
      <source file='/a, &apos;b&apos;/overlay'/>
      <target dev='vda' bus='virtio'/>
      <address type='pci' bus='0' slot='2'/>
    </disk>
  </devices>
  <qemu:commandline>
    <qemu:arg value='-set'/>
    <qemu:arg value='chardev.charserial0.logfile=/a, &apos;b&apos;/console'/>
    <qemu:arg value='-seed'/>
    <qemu:arg value='7'/>
    <qemu:arg value='-machine'/>
    <qemu:arg value='virt,gic-version=3'/>
    <qemu:arg value='-cpu'/>
    <qemu:arg value='cortex-a57'/>
    <qemu:arg value='-fw_cfg'/>
    <qemu:arg value='name=opt/a,string=&apos;/&gt;&#9;&lt;b&#10;'/>
  </qemu:commandline>
  <qemu:capabilities>
    <qemu:del capability='device.json+hotplug'/>
  </qemu:capabilities>
</domain>
