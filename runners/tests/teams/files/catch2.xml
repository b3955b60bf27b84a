<?xml version="1.0" encoding="UTF-8"?>
<Catch2TestRun name="c2" rng-seed="2380640237" xml-format-version="3" catch2-version="3.16.0">
  <TestCase name="Fibonacci, recursive" tags="[maths]" filename="bench.cc" line="7">
    <BenchmarkResults name="10" samples="10" resamples="100" iterations="2" clockResolution="280.968" estimatedDuration="5.0743e+06">
      <!-- All values in nano seconds -->
      <mean value="191.35" lowerBound="163.85" upperBound="247.3" ci="0.95"/>
      <standardDeviation value="81.6085" lowerBound="2.30434" upperBound="135.576" ci="0.95"/>
      <outliers variance="0.893042" lowMild="0" lowSevere="0" highMild="0" highSevere="1"/>
    </BenchmarkResults>
    <BenchmarkResults name="a name &lt;so long> that the console has to wrap it" samples="10" resamples="100" iterations="10" clockResolution="280.968" estimatedDuration="2.8394e+06">
      <!-- All values in nano seconds -->
      <mean value="53225.6" lowerBound="3636.81" upperBound="185946" ci="0.95"/>
      <standardDeviation value="135405" lowerBound="4893.9" upperBound="213452" ci="0.95"/>
      <outliers variance="0.899804" lowMild="0" lowSevere="0" highMild="1" highSevere="1"/>
    </BenchmarkResults>
    <OverallResult success="true" skips="0"/>
  </TestCase>
  <TestCase name="Strings" tags="[text]" filename="bench.cc" line="12">
    <Section name="short" filename="bench.cc" line="13">
      <BenchmarkResults name="fill" samples="10" resamples="100" iterations="438" clockResolution="280.968" estimatedDuration="2.81196e+06">
        <!-- All values in nano seconds -->
        <mean value="9.45731" lowerBound="9.30183" upperBound="10.0721" ci="0.95"/>
        <standardDeviation value="0.461053" lowerBound="0.00705919" upperBound="0.755784" ci="0.95"/>
        <outliers variance="0.0934256" lowMild="0" lowSevere="2" highMild="0" highSevere="1"/>
      </BenchmarkResults>
      <OverallResults successes="0" failures="0" expectedFailures="0" skipped="false"/>
    </Section>
    <Section name="long" filename="bench.cc" line="16">
      <BenchmarkResults name="fill" samples="10" resamples="100" iterations="8028" clockResolution="280.968" estimatedDuration="2.8098e+06">
        <!-- All values in nano seconds -->
        <mean value="35.4382" lowerBound="34.9994" upperBound="36.2353" ci="0.95"/>
        <standardDeviation value="0.973578" lowerBound="0.259458" upperBound="1.52523" ci="0.95"/>
        <outliers variance="0.09" lowMild="1" lowSevere="1" highMild="0" highSevere="2"/>
      </BenchmarkResults>
      <OverallResults successes="0" failures="0" expectedFailures="0" skipped="false"/>
    </Section>
    <OverallResult success="true" skips="0"/>
  </TestCase>
  <OverallResults successes="0" failures="0" expectedFailures="0" skips="0"/>
  <OverallResultsCases successes="2" failures="0" expectedFailures="0" skips="0"/>
</Catch2TestRun>
