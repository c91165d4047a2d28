<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property>
    <name>bobbin.cluster.dir</name>
    <value>/tmp/clicks/lab</value>
    <source>the program, by way of /tmp/clicks/lab/conf/yarn-site.xml:3</source>
  </property>
  <property>
    <name>bobbin.cluster.nodes</name>
    <value>2</value>
    <source>the command line, by way of /tmp/clicks/lab/conf/yarn-site.xml:8</source>
  </property>
  <property quoted="true">
    <name>&#34;bobbin.job.inputs&#34;</name>
    <value>&#34;file:/tmp/clicks/a\x00file:/tmp/clicks/b&#34;</value>
    <source>the job&#39;s arguments</source>
  </property>
  <property>
    <name>mapreduce.framework.name</name>
    <value>yarn</value>
    <source>the local cluster, by way of /tmp/clicks/lab/conf/mapred-site.xml:3</source>
  </property>
  <property>
    <name>mapreduce.input.fileinputformat.inputdir</name>
    <value>file:/tmp/clicks/a,file:/tmp/clicks/b</value>
    <source>the program</source>
  </property>
  <property>
    <name>mapreduce.job.acl-view-job</name>
    <value>bob</value>
    <source>the command line</source>
  </property>
  <property>
    <name>mapreduce.job.name</name>
    <value>clicks</value>
    <source>the command line</source>
  </property>
  <property>
    <name>mapreduce.output.fileoutputformat.outputdir</name>
    <value>file:/tmp/clicks/out</value>
    <source>the program</source>
  </property>
  <property>
    <name>stream.map.streamprocessor</name>
    <value>users.sh</value>
    <source>the command line</source>
  </property>
  <property>
    <name>stream.reduce.streamprocessor</name>
    <value>uniq+-c</value>
    <source>the command line</source>
  </property>
  <property>
    <name>tmpfiles</name>
    <value>users.sh</value>
    <source>the command line</source>
  </property>
  <property>
    <name>yarn.app.mapreduce.am.resource.cpu-vcores</name>
    <value>0</value>
    <source>the local cluster, by way of /tmp/clicks/lab/conf/mapred-site.xml:8</source>
  </property>
  <property>
    <name>yarn.app.mapreduce.am.staging-dir</name>
    <value>file:/tmp/clicks/lab/staging</value>
    <source>the program, by way of /tmp/clicks/lab/conf/mapred-site.xml:13</source>
  </property>
  <property>
    <name>yarn.resourcemanager.address</name>
    <value>127.0.0.1:37211</value>
    <source>the program, by way of /tmp/clicks/lab/conf/yarn-site.xml:13</source>
  </property>
  <property>
    <name>yarn.resourcemanager.hostname</name>
    <value>127.0.0.1</value>
    <source>the local cluster, by way of /tmp/clicks/lab/conf/yarn-site.xml:18</source>
  </property>
  <property>
    <name>yarn.resourcemanager.resource-tracker.address</name>
    <value>127.0.0.1:39267</value>
    <source>the program, by way of /tmp/clicks/lab/conf/yarn-site.xml:23</source>
  </property>
  <property>
    <name>yarn.resourcemanager.scheduler.address</name>
    <value>127.0.0.1:46191</value>
    <source>the program, by way of /tmp/clicks/lab/conf/yarn-site.xml:28</source>
  </property>
  <property>
    <name>yarn.resourcemanager.webapp.address</name>
    <value>127.0.0.1:33343</value>
    <source>the program, by way of /tmp/clicks/lab/conf/yarn-site.xml:33</source>
  </property>
</configuration>
